plugin = shared_module(
  'gstrlx',
  'gstrlx.c',
  'gstrlxelement.c',
  'gstrlxembed.c',
  'gstrlxrwkv.c',
  'gstrlxtext.c',
  dependencies: [rlx, gstreamer],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
