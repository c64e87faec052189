# The library hides all but rlx.h, so tests of its parts link its objects. They find the built-in
# model as the library does, one folder up.
internals = declare_dependency(
  link_with: static_library('internals', objects: librlx.extract_all_objects(recursive: false)),
  include_directories: [core_includes, '.'],
  dependencies: core_dependencies,
)
executable('probe', 'support/probe.c', dependencies: internals)
executable('launch', 'support/launch.c', dependencies: gstreamer)

foreach source : [
  'core/files/matrix',
  'core/plan/runner',
  'core/text/decoder',
  'core/text/markup',
]
  name = 'test-' + source.underscorify()
  test(name, executable(name, source + '.c', dependencies: internals), protocol: 'tap')
endforeach
