subdir('punctuate-en')
