shader_includes = files(
  'attention.glsl', 'cache.glsl', 'common.glsl', 'coopmat.glsl', 'interface.h', 'linear.glsl',
  'noise.h', 'norm.glsl', 'weights.glsl',
)

shader_targets = {
  'attention': 'vulkan1.1',
  'attention-cached': 'vulkan1.1',
  'embed': 'vulkan1.1',
  'features': 'vulkan1.1',
  'gla': 'vulkan1.1',
  'gla-gate': 'vulkan1.1',
  'linear-rows': 'vulkan1.1',
  'linear-tiles': 'vulkan1.1',
  'norm': 'vulkan1.1',
  'pick': 'vulkan1.1',
  'pool': 'vulkan1.1',
  'rope': 'vulkan1.1',
  'rwkv7': 'vulkan1.1',
  'time-norm': 'vulkan1.1',
}

has_coopmat = (
  cc.has_header_symbol('vulkan/vulkan.h', 'VK_KHR_cooperative_matrix', dependencies: vulkan_headers)
  and run_command(
    glslang, '--target-env', 'vulkan1.3', '-o', '/dev/null', files('linear-coopmat.comp'),
    check: false,
  ).returncode() == 0
)
if has_coopmat
  shader_targets += {'attention-coopmat': 'vulkan1.3', 'linear-coopmat': 'vulkan1.3'}
else
  warning(
    'The cooperative matrix (tensor core) kernels are left out. They need glslang 13 and Vulkan',
    'headers 1.3.255 or later: see docs/building.md.',
  )
endif

shaders = []
foreach name, target : shader_targets
  shaders += custom_target(
    input: name + '.comp',
    output: name + '.spv.h',
    depend_files: shader_includes,
    command: [
      glslang, '--quiet', '--target-env', target,
      '--vn', name.underscorify() + '_spv', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
endforeach
