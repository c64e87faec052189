up_to_prefix = []
foreach _ : get_option('libdir').split('/')
  up_to_prefix += '..'
endforeach

config = configuration_data()
config.set_quoted('RLX_VERSION', meson.project_version())
config.set_quoted('RLX_MODELS_DIR', get_option('prefix') / models_dir)
config.set_quoted('RLX_MODELS_FROM_LIBDIR', '/'.join(up_to_prefix) / models_dir)
config.set10('RLX_HAS_AUDIO', get_option('audio'))
config.set10('RLX_HAS_COOPMAT', has_coopmat)
configure_file(output: 'config.h', configuration: config)

core_includes = include_directories('.', '..')
core_dependencies = [glib, gmodule, cjson, system_libraries]

if get_option('audio')
  optional_sources = ['audio/front-end.c', 'audio/log-mel.c', 'audio/sound-file.c']
  core_dependencies += [dependency('kissfft-float'), dependency('sndfile'), dependency('soxr')]
else
  optional_sources = ['audio/absent.c']
endif
if get_option('vulkan')
  optional_sources += [
    'vulkan/backend.c',
    'vulkan/context.c',
    'vulkan/instance.c',
    'vulkan/linear-passes.c',
    'vulkan/loader.c',
    'vulkan/memory.c',
    'vulkan/passes.c',
    'vulkan/pipelines.c',
    'vulkan/profile.c',
    'vulkan/program.c',
    'vulkan/queue.c',
    'vulkan/recording.c',
    'vulkan/tuning.c',
    'vulkan/weights.c',
    shaders,
  ]
  core_dependencies += vulkan_headers
else
  optional_sources += 'vulkan/absent.c'
endif

subdir('cpu/kernels')

librlx = library(
  'rlx',
  'common.c',
  'device.c',
  'model.c',
  'runners.c',
  'audio/likeness.c',
  'audio/queue.c',
  'audio/slicer.c',
  'check/cases.c',
  'check/check.c',
  'cpu/attention.c',
  'cpu/cpu.c',
  'cpu/gla.c',
  'cpu/linear.c',
  'cpu/packing.c',
  'cpu/pick.c',
  'cpu/processors.c',
  'cpu/rope.c',
  'cpu/rows.c',
  'cpu/rwkv7.c',
  'cpu/threads.c',
  'cpu/variants.c',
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
  'text/pauses.c',
  'text/runs.c',
  'text/spellings.c',
  'text/tokenizer/added.c',
  'text/tokenizer/bpe.c',
  'text/tokenizer/character-map.c',
  'text/tokenizer/detokenizer.c',
  'text/tokenizer/file.c',
  'text/tokenizer/frame.c',
  'text/tokenizer/graphemes.c',
  'text/tokenizer/load.c',
  'text/tokenizer/normal-form.c',
  'text/tokenizer/normalizer.c',
  'text/tokenizer/pattern.c',
  'text/tokenizer/splitter.c',
  'text/tokenizer/tokenizer.c',
  'text/tokenizer/traced.c',
  'text/tokenizer/unigram.c',
  'text/tokenizer/vocabulary.c',
  'text/tokenizer/wordpiece.c',
  'text/tokenizer/world.c',
  'text/transcript.c',
  'text/word.c',
  optional_sources,
  include_directories: core_includes,
  dependencies: core_dependencies,
  link_with: kernel_libraries,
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
