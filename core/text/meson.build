text_sources = files(
  'language.c',
  'lexicon.c',
  'markup.c',
  'rule.c',
  'runs.c',
  'segmenter.c',
  'spellings.c',
  'stage.c',
  'term-key.c',
  'terms-file.c',
  'terms.c',
  'word.c',
)
