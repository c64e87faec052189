audio_sources = files(
  'queue.c',
  'slicer.c',
)
