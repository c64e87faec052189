audio_sources = files(
  'mender.c',
  'queue.c',
  'slicer.c',
  'voice.c',
)
