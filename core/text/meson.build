text_sources = files(
  'markup.c',
  'runs.c',
  'segmenter.c',
  'spellings.c',
  'stage.c',
  'term-key.c',
  'terms-file.c',
  'terms.c',
  'word.c',
)
