# The library looks for a model relative to itself, so the build tree gets a copy.
foreach name : model_files
  configure_file(input: name, output: name, copy: true, install_dir: models_dir / model)
endforeach
