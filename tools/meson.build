rlx_command = executable(
  'rlx',
  'command/bench.c',
  'command/check.c',
  'command/devices.c',
  'command/fetch.c',
  'command/hub.c',
  'command/main.c',
  dependencies: [rlx, cjson, curl, system_libraries],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)

executable('streams', 'benchmark/streams.c', dependencies: gstreamer)
