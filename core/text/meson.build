text_sources = files(
  'markup.c',
  'runs.c',
  'segmenter.c',
  'spellings.c',
  'stage.c',
  'word.c',
)
