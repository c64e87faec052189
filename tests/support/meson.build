if get_option('vulkan')
  # It keeps count from one Vulkan instance to the next, so it must stay loaded.
  shared_module(
    'fake-gpu',
    'fake-gpu.c',
    dependencies: [glib, vulkan_headers],
    link_args: '-Wl,-z,nodelete',
  )
  configure_file(input: 'fake-gpu.json', output: 'fake-gpu.json', copy: true)
endif
executable('restart', 'restart.c', dependencies: gstreamer)
executable(
  'cycles',
  'cycles.c',
  get_option('b_sanitize') == 'thread' ? 'glib-locks.c' : [],
  dependencies: [gstreamer, system_libraries],
  export_dynamic: true,
)
executable('punctuate', 'punctuate.c', dependencies: rlx)
