model_files = [
  'README.md',
  'config.json',
  'frequencies.tsv',
  'model.safetensors',
  'spellings.txt',
  'tokenizer.json',
]
foreach model : get_option('models')
  subdir(model)
endforeach
