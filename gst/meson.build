analytics = dependency(
  'gstreamer-analytics-1.0',
  version: '>= 1.26',
  required: get_option('analytics'),
)
tensor_meta = declare_dependency(
  compile_args: '-DRLX_HAS_TENSOR_META=@0@'.format(analytics.found().to_int()),
  dependencies: analytics,
)

plugin = shared_module(
  'gstrlx',
  'gstrlx.c',
  'gstrlxaudioinput.c',
  'gstrlxdriver.c',
  'gstrlxelement.c',
  'gstrlxembed.c',
  'gstrlxexample.c',
  'gstrlxfilter.c',
  'gstrlxmatch.c',
  'gstrlxoutput.c',
  'gstrlxrwkv.c',
  'gstrlxsettings.c',
  'gstrlxtimer.c',
  'gstrlxtranscribe.c',
  'gstrlxwordparse.c',
  'gstrlxworker.c',
  dependencies: [
    rlx,
    gstreamer,
    tensor_meta,
    get_option('audio') ? dependency('gstreamer-audio-1.0') : [],
  ],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
