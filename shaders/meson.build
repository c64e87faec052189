# Only Vulkan's headers are needed: its loader is opened at run time.
vulkan_prefix = get_option('vulkan_prefix')
if vulkan_prefix == ''
  vulkan_headers = declare_dependency()
  glslang = find_program('glslangValidator', 'glslang')
else
  vulkan_headers = declare_dependency(compile_args: '-I' + vulkan_prefix / 'include')
  glslang = find_program(vulkan_prefix / 'bin/glslang')
endif
cc.has_header('vulkan/vulkan.h', dependencies: vulkan_headers, required: true)
if not cc.has_header_symbol(
  'vulkan/vulkan.h',
  'VK_AMD_shader_core_properties2',
  dependencies: vulkan_headers,
)
  error('Vulkan\'s headers are older than 1.1.119; set -Dvulkan_prefix, or -Dvulkan=false')
endif

shader_includes = files(
  'activation.glsl', 'attention.glsl', 'cache.glsl', 'common.glsl', 'coopmat.glsl',
  'dot.glsl', 'interface.h', 'lanes.glsl', 'linear.glsl', 'noise.h', 'prepare.glsl', 'ring.glsl',
  'row.glsl', 'rwkv7.glsl', 'unroll.glsl', 'weights.glsl',
)

# Each has its source, its Vulkan version and any macros.
shader_targets = {'linear-direct-f16': ['linear-direct', 'vulkan1.1', ['-DHALF']]}
foreach name : [
  'attention', 'attention-cached', 'attention-direct', 'attention-join', 'depthwise', 'embed', 'features', 'gla',
  'gla-gate', 'keep', 'linear-direct', 'linear-rows', 'linear-tiles', 'norm', 'norm-direct', 'pool',
  'rope', 'rwkv7', 'rwkv7-direct', 'rwkv7-gate', 'sample', 'scores', 'time-norm',
]
  shader_targets += {name: [name, 'vulkan1.1', []]}
endforeach

has_coopmat = (
  cc.has_header_symbol('vulkan/vulkan.h', 'VK_KHR_cooperative_matrix', dependencies: vulkan_headers)
  and run_command(
    glslang, '--target-env', 'vulkan1.3', '-o', '/dev/null', files('linear-coopmat.comp'),
    check: false,
  ).returncode() == 0
)
if has_coopmat
  shader_targets += {
    'attention-coopmat': ['attention-coopmat', 'vulkan1.3', []],
    'linear-coopmat': ['linear-coopmat', 'vulkan1.3', []],
    'linear-coopmat-large': ['linear-coopmat-large', 'vulkan1.3', []],
    'linear-coopmat-int8': ['linear-coopmat', 'vulkan1.3', ['-DINT8']],
    'linear-direct-dot': ['linear-direct', 'vulkan1.1', ['-DPACKED_DOT']],
    'linear-dot': ['linear-tiles', 'vulkan1.1', ['-DPACKED_DOT']],
  }
else
  warning(
    'The cooperative matrix (tensor core) and packed dot kernels are left out. They need glslang 13',
    'and Vulkan headers 1.3.255 or later: see docs/building.md.',
  )
endif

has_coopmat2 = (
  has_coopmat
  and cc.has_header_symbol('vulkan/vulkan.h', 'VK_NV_cooperative_matrix2', dependencies: vulkan_headers)
  and run_command(
    glslang, '--target-env', 'vulkan1.3', '-o', '/dev/null', files('attention-coopmat2.comp'),
    check: false,
  ).returncode() == 0
)
if has_coopmat2
  shader_targets += {'attention-coopmat2': ['attention-coopmat2', 'vulkan1.3', []]}
endif

shaders = []
foreach name, target : shader_targets
  shaders += custom_target(
    input: target[0] + '.comp',
    output: name + '.spv.h',
    depend_files: shader_includes,
    command: [
      glslang, '--quiet', '--target-env', target[1], target[2],
      '--vn', name.underscorify() + '_spv', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
endforeach
