# Each target, with its sources and the functions that it stands in for.
targets = {
  'config': [[], ['g_try_malloc0_n']],
  'folder': [[], []],
  'generator-state': [['states.c'], []],
  'punctuator-state': [['states.c'], []],
  'safetensors': [[], []],
  'text': [[], []],
  'tokenizer': [[], []],
  'words': [[], []],
}
mappings = [
  'g_mapped_file_new',
  'g_mapped_file_get_contents',
  'g_mapped_file_get_length',
  'g_mapped_file_unref',
  'madvise',
]

# Only the build that tests/fuzz/run makes links them. Others compile them, to keep them sound.
is_fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
sources = ['fuzz.c', 'mappings.c', 'states.c']
foreach name, parts : targets
  sources += name + '.c'
  if is_fuzzing
    link_arguments = ['-fsanitize=fuzzer']
    foreach function : mappings + parts[1]
      link_arguments += '-Wl,--wrap=' + function
    endforeach
    executable(
      name,
      [name + '.c', 'fuzz.c', 'mappings.c'] + parts[0],
      link_args: link_arguments,
      dependencies: internals,
    )
  endif
endforeach
if not is_fuzzing
  static_library('targets', sources, dependencies: internals)
endif
