text_sources = files(
  'language.c',
  'lexicon.c',
  'markup.c',
  'runs.c',
  'segmenter.c',
  'spellings.c',
  'stage.c',
  'word.c',
)
