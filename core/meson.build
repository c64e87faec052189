up_to_prefix = []
foreach _ : get_option('libdir').split('/')
  up_to_prefix += '..'
endforeach

config = configuration_data()
config.set_quoted('RLX_VERSION', meson.project_version())
config.set_quoted('RLX_PACKAGE_ORIGIN', get_option('package_origin'))
config.set_quoted('RLX_MODELS_DIR', get_option('prefix') / models_dir)
config.set_quoted('RLX_MODELS_FROM_LIBDIR', '/'.join(up_to_prefix) / models_dir)
config.set10('RLX_HAS_AUDIO', get_option('audio'))
config.set10('RLX_HAS_COOPMAT', has_coopmat)
config.set10('RLX_HAS_COOPMAT2', has_coopmat2)
configure_file(output: 'config.h', configuration: config)

core_includes = include_directories('.', '..')
core_dependencies = [glib, gobject, gmodule, cjson, csv, system_libraries]

if get_option('audio')
  optional_sources = ['audio/log-mel.c', 'audio/sound-file.c']
  core_dependencies += [dependency('kissfft-float'), dependency('sndfile'), dependency('soxr')]
else
  optional_sources = ['audio/absent.c']
endif
if get_option('vulkan')
  optional_sources += [
    'vulkan/abilities.c',
    'vulkan/attention-passes.c',
    'vulkan/backend.c',
    'vulkan/context.c',
    'vulkan/instance.c',
    'vulkan/linear-passes.c',
    'vulkan/linear-tuning.c',
    'vulkan/loader.c',
    'vulkan/memory.c',
    'vulkan/passes.c',
    'vulkan/pipelines.c',
    'vulkan/profile.c',
    'vulkan/program.c',
    'vulkan/queue.c',
    'vulkan/recording.c',
    'vulkan/recurrence-passes.c',
    'vulkan/tuning.c',
    'vulkan/weights.c',
    shaders,
  ]
  # First, as pkg-config may name a sysroot that has other Vulkan headers.
  core_dependencies = [vulkan_headers, core_dependencies]
else
  optional_sources += 'vulkan/absent.c'
endif

subdir('cpu/kernels')
subdir('text')
subdir('audio')
subdir('jobs')

librlx = library(
  'rlx',
  'base/common.c',
  'base/format.c',
  'base/host.c',
  'base/int4.c',
  'base/matrix.c',
  'base/rotation.c',
  'base/threads.c',
  'check/cases.c',
  'check/check.c',
  'check/reference/arithmetic.c',
  'check/reference/attention.c',
  'check/reference/depthwise.c',
  'check/reference/linear.c',
  'check/reference/recurrence.c',
  'check/reference/reference.c',
  'check/reference/rows.c',
  'check/reference/sample.c',
  'check/trial.c',
  'cpu/attention.c',
  'cpu/cpu.c',
  'cpu/depthwise.c',
  'cpu/gla.c',
  'cpu/linear.c',
  'cpu/packing.c',
  'cpu/rope.c',
  'cpu/rows.c',
  'cpu/rwkv7.c',
  'cpu/sample.c',
  'cpu/variants.c',
  'files/checkpoint.c',
  'files/decoder.c',
  'files/error.c',
  'files/hub-cache.c',
  'files/json.c',
  'files/locate.c',
  'files/repack.c',
  'files/rows.c',
  'files/safetensors-writer.c',
  'files/safetensors.c',
  'files/sentence-config.c',
  'files/stamp.c',
  'files/state-file.c',
  'files/state.c',
  'files/table-format.c',
  'files/table-header.c',
  'files/table-layout.c',
  'files/table.c',
  'files/warnings.c',
  'models/bert.c',
  'models/ctc.c',
  'models/dense.c',
  'models/family.c',
  'models/front-end.c',
  'models/gla.c',
  'models/llama.c',
  'models/model.c',
  'models/modernbert.c',
  'models/parakeet.c',
  'models/parakeet-positions.c',
  'models/parakeet-steps.c',
  'models/rotary.c',
  'models/rwkv7.c',
  'models/tasks.c',
  'models/transducer.c',
  'models/wav2vec2.c',
  'models/whisper.c',
  'models/whisper-steps.c',
  'models/whisper-tokens.c',
  'plan/features.c',
  'plan/loading.c',
  'plan/plan.c',
  'plan/runner.c',
  'plan/state.c',
  'plan/timings.c',
  'runtime/bench.c',
  'runtime/contest.c',
  'runtime/device.c',
  'runtime/machine.c',
  'runtime/model.c',
  'runtime/pack.c',
  'runtime/registry.c',
  'runtime/sample.c',
  'runtime/shared-runner.c',
  'runtime/tune.c',
  'runtime/tuning.c',
  'runtime/unfetched.c',
  'runtime/variants.c',
  'tokenizer/added.c',
  'tokenizer/bpe.c',
  'tokenizer/character-map.c',
  'tokenizer/detokenizer.c',
  'tokenizer/file.c',
  'tokenizer/frame.c',
  'tokenizer/graphemes.c',
  'tokenizer/load.c',
  'tokenizer/normal-form.c',
  'tokenizer/normalizer.c',
  'tokenizer/pattern.c',
  'tokenizer/pre-tokenizer.c',
  'tokenizer/tokenizer.c',
  'tokenizer/traced.c',
  'tokenizer/unigram.c',
  'tokenizer/vocabulary.c',
  'tokenizer/wordpiece.c',
  'tokenizer/world.c',
  text_sources,
  audio_sources,
  job_sources,
  optional_sources,
  include_directories: core_includes,
  dependencies: core_dependencies,
  link_with: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
  version: '0.1.0',
  install: true,
)
install_headers('rlx.h', 'rlx-job.h')
import('pkgconfig').generate(
  librlx,
  description: 'Small neural models on live streams',
  requires: [glib, gobject],
)

introspection = dependency(
  'gobject-introspection-1.0',
  required: get_option('introspection').disable_auto_if(
    meson.is_cross_build() or get_option('b_sanitize') != 'none',
  ),
)
if introspection.found()
  import('gnome').generate_gir(
    librlx,
    sources: 'rlx-job.h',
    namespace: 'Rlx',
    nsversion: '0',
    includes: 'GObject-2.0',
    header: 'rlx-job.h',
    export_packages: 'rlx',
    install: true,
  )
endif

rlx = declare_dependency(link_with: librlx, include_directories: '.', dependencies: [glib, gobject])
