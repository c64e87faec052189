# The library hides all but rlx.h, so tests of its parts link its objects. They find the built-in
# model as the library does, one folder up.
internals = declare_dependency(
  link_with: [
    static_library('internals', objects: librlx.extract_all_objects(recursive: false)),
    kernel_libraries,
  ],
  include_directories: [core_includes, '.'],
  dependencies: core_dependencies,
)
executable('parse', 'support/parse.c', dependencies: internals)
executable('probe', 'support/probe.c', dependencies: internals)
executable('resume', 'support/resume.c', dependencies: internals)
executable('speech-probe', 'support/speech-probe.c', dependencies: internals)
executable('table', 'support/table.c', dependencies: internals)
executable('tokenize', 'support/tokenize.c', dependencies: internals)
executable('launch', 'support/launch.c', dependencies: gstreamer)

gstreamer_check = get_option('gstreamer') ? dependency('gstreamer-check-1.0') : disabler()
harness = declare_dependency(
  link_with: static_library(
    'harness',
    'support/harness.c',
    dependencies: [gstreamer_check, cjson],
  ),
  dependencies: [
    gstreamer_check,
    cjson,
    system_libraries,
    get_option('gstreamer') ? tensor_meta : [],
  ],
)

# test_c.py runs these.
foreach source : [
  'core/audio/mender',
  'core/audio/room',
  'core/audio/voice',
  'core/base/host',
  'core/base/int4',
  'core/base/matrix',
  'core/cpu/products',
  'core/jobs/embed/embedding-json',
  'core/jobs/job',
  'core/jobs/parse/formats',
  'core/jobs/parse/input',
  'core/jobs/parse/revisions',
  'core/jobs/punctuate/numbers',
  'core/jobs/punctuate/punctuator',
  'core/jobs/punctuate/stages',
  'core/jobs/transcribe/listener',
  'core/plan/isolation',
  'core/plan/runner',
  'core/files/decoder',
  'core/text/markup',
  'core/text/segmenter',
  'core/text/stage',
  'core/text/terms',
  'gst/embed',
  'gst/filter',
  'gst/rwkv',
  'gst/sound',
  'gst/wordparse',
]
  executable(
    'test-' + source.underscorify(),
    source + '.c',
    c_args: '-DRLX_FIRST_STATE="@0@/gst/version-1.state"'.format(meson.current_source_dir()),
    dependencies: source.startswith('gst') ? harness : internals,
  )
endforeach

executable(
  'test-core_runtime_model',
  'core/runtime/model.c',
  dependencies: internals,
  link_args: [
    '-Wl,--wrap=rlx_cpu_pack_linear,--wrap=rlx_vk_instance_new,--wrap=g_cond_wait_until',
    '-Wl,--wrap=rlx_free_memory',
  ],
)

executable(
  'test-core_jobs_transcribe_choice',
  'core/jobs/transcribe/choice.c',
  dependencies: internals,
  link_args: '-Wl,--wrap=rlx_model_locate,--wrap=rlx_model_fits',
)

executable(
  'test-core_jobs_transcribe_whisper-search',
  'core/jobs/transcribe/whisper-search.c',
  dependencies: internals,
  link_args: '-Wl,--wrap=rlx_whisper_decode,--wrap=rlx_stream_rewind',
)

executable(
  'test-core_runtime_tune',
  'core/runtime/tune.c',
  dependencies: internals,
  link_args: [
    '-Wl,--wrap=rlx_bench_run,--wrap=g_get_monotonic_time,--wrap=rlx_free_memory',
    '-Wl,--wrap=rlx_vk_instance_new,--wrap=rlx_vk_instance_unref,--wrap=rlx_vk_backend_new',
    '-Wl,--wrap=rlx_vk_gpu_count,--wrap=rlx_vk_gpu_info,--wrap=rlx_vk_gpu_variants',
  ],
)

executable(
  'test-tools_subtitle_words',
  'tools/subtitle-words.c',
  '../tools/command/subtitles/entities.c',
  '../tools/command/subtitles/markup.c',
  '../tools/command/subtitles/words.c',
  dependencies: rlx,
)

subdir('fuzz')
