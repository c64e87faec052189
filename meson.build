project(
  'rlx',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'] + (
    meson.version().version_compare('>= 0.63') ? ['pkgconfig.relocatable=true'] : []
  ),
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wvla', '-fno-math-errno'),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.68')
gobject = dependency('gobject-2.0')
gmodule = dependency('gmodule-no-export-2.0')
cjson = dependency('libcjson')
csv = cc.find_library('csv', has_headers: 'csv.h') # it has no pkg-config file
gstreamer = get_option('gstreamer') ? dependency('gstreamer-1.0', version: '>= 1.20') : disabler()
system_libraries = [cc.find_library('m'), dependency('threads'), cc.find_library('dl')]

models_dir = get_option('datadir') / 'rlx'

has_coopmat = false
has_coopmat2 = false
if get_option('vulkan')
  subdir('shaders')
endif
subdir('weights')
subdir('core')
if get_option('gstreamer')
  subdir('gst')
endif
subdir('tools')
subdir('pipelines')
if get_option('tests')
  subdir('tests')
  subdir('tests/support')
endif

summary('Cooperative matrix kernels', has_coopmat, bool_yn: true)
summary('Cooperative matrix 2 attention', has_coopmat2, bool_yn: true)
