project(
  'rlx',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wvla', '-fno-math-errno'),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.68')
gmodule = dependency('gmodule-no-export-2.0')
cjson = dependency('libcjson')
audio_libraries = [dependency('kissfft-float'), dependency('sndfile'), dependency('soxr')]
curl = dependency('libcurl', version: '>= 7.62')
gstreamer = dependency('gstreamer-1.0', version: '>= 1.20')
system_libraries = [cc.find_library('m'), dependency('threads'), cc.find_library('dl')]

# Only Vulkan's headers are needed: its loader is opened at run time.
vulkan_prefix = get_option('vulkan_prefix')
if vulkan_prefix == ''
  vulkan_headers = declare_dependency()
  glslang = find_program('glslangValidator', 'glslang')
else
  vulkan_headers = declare_dependency(compile_args: ['-isystem', vulkan_prefix / 'include'])
  glslang = find_program(vulkan_prefix / 'bin/glslang')
endif
cc.has_header('vulkan/vulkan.h', dependencies: vulkan_headers, required: true)

models_dir = get_option('datadir') / 'rlx'

subdir('shaders')
subdir('weights')
subdir('core')
subdir('gst')
subdir('tools')
subdir('pipelines')
if get_option('tests')
  subdir('tests')
endif

summary('Cooperative matrix kernels', has_coopmat, bool_yn: true)
