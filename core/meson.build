up_to_prefix = []
foreach _ : get_option('libdir').split('/')
  up_to_prefix += '..'
endforeach

config = configuration_data()
config.set_quoted('RLX_VERSION', meson.project_version())
config.set_quoted('RLX_MODELS_DIR', get_option('prefix') / models_dir)
config.set_quoted('RLX_MODELS_FROM_LIBDIR', '/'.join(up_to_prefix) / models_dir)
config.set10('RLX_HAS_COOPMAT', has_coopmat)
configure_file(output: 'config.h', configuration: config)

core_includes = include_directories('.', '..')
core_dependencies = [glib, gmodule, cjson, audio_libraries, vulkan_headers, system_libraries]

librlx = library(
  'rlx',
  'common.c',
  'device.c',
  'model.c',
  'audio/front-end.c',
  'audio/likeness.c',
  'audio/log-mel.c',
  'audio/queue.c',
  'audio/slicer.c',
  'audio/sound-file.c',
  'check/cases.c',
  'check/check.c',
  'cpu/attention.c',
  'cpu/cpu.c',
  'cpu/gla.c',
  'cpu/kernels-avx2.c',
  'cpu/kernels.c',
  'cpu/linear.c',
  'cpu/pick.c',
  'cpu/rope.c',
  'cpu/rows.c',
  'cpu/rwkv7.c',
  'cpu/threads.c',
  'files/checkpoint.c',
  'files/examples.c',
  'files/json.c',
  'files/locate.c',
  'files/matrix.c',
  'files/safetensors.c',
  'files/sentence-config.c',
  'files/state.c',
  'jobs/bench.c',
  'jobs/dialogue.c',
  'jobs/embedder.c',
  'jobs/embedding-json.c',
  'jobs/generator-state.c',
  'jobs/generator.c',
  'jobs/matcher.c',
  'jobs/punctuator-state.c',
  'jobs/punctuator.c',
  'jobs/segmenter.c',
  'jobs/sounds.c',
  'jobs/tagger.c',
  'jobs/transcriber.c',
  'jobs/vectors.c',
  'models/bert.c',
  'models/dense.c',
  'models/family.c',
  'models/gla.c',
  'models/llama.c',
  'models/modernbert.c',
  'models/rotary.c',
  'models/rwkv7.c',
  'models/wav2vec2.c',
  'models/whisper.c',
  'plan/features.c',
  'plan/plan.c',
  'plan/runner.c',
  'plan/state.c',
  'plan/timings.c',
  'text/caption-timer.c',
  'text/composer.c',
  'text/ctc.c',
  'text/decoder.c',
  'text/markup.c',
  'text/normalizer.c',
  'text/pauses.c',
  'text/runs.c',
  'text/spellings.c',
  'text/tokenizer.c',
  'text/transcript.c',
  'text/word.c',
  'vulkan/backend.c',
  'vulkan/context.c',
  'vulkan/instance.c',
  'vulkan/loader.c',
  'vulkan/memory.c',
  'vulkan/passes.c',
  'vulkan/pipelines.c',
  'vulkan/program.c',
  'vulkan/tuning.c',
  'vulkan/weights.c',
  shaders,
  include_directories: core_includes,
  dependencies: core_dependencies,
  gnu_symbol_visibility: 'hidden',
  version: '0.1.0',
  install: true,
)
install_headers('rlx.h')
import('pkgconfig').generate(
  librlx,
  description: 'Small neural models on live streams',
  requires: glib,
)

rlx = declare_dependency(link_with: librlx, include_directories: '.', dependencies: glib)
