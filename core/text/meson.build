text_sources = files(
  'markup.c',
  'runs.c',
  'segmenter.c',
  'spellings.c',
  'word.c',
)
