# The library looks for the model relative to itself, so the build tree gets a copy.
foreach name : ['README.md', 'config.json', 'model.safetensors', 'spellings.txt', 'tokenizer.json']
  configure_file(input: name, output: name, copy: true, install_dir: models_dir / 'punctuate-en')
endforeach
