if get_option('fetch')
  downloader = declare_dependency(
    sources: files('command/fetch.c', 'command/hub.c'),
    dependencies: dependency('libcurl', version: '>= 7.66'),
  )
else
  downloader = declare_dependency(sources: files('command/no-fetch.c'))
endif

rlx_command = executable(
  'rlx',
  'command/bench.c',
  'command/check.c',
  'command/devices.c',
  'command/index.c',
  'command/main.c',
  'command/pack.c',
  'command/search.c',
  'command/subtitles/command.c',
  'command/subtitles/entities.c',
  'command/subtitles/files.c',
  'command/subtitles/markup.c',
  'command/subtitles/reader.c',
  'command/subtitles/restore.c',
  'command/subtitles/times.c',
  'command/subtitles/words.c',
  'command/subtitles/writer.c',
  'command/tune.c',
  dependencies: [rlx, cjson, downloader, system_libraries],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
install_man('command/rlx.1')

executable('streams', 'benchmark/streams.c', dependencies: gstreamer)
