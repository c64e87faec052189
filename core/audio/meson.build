audio_sources = files(
  'mender.c',
  'queue.c',
  'room.c',
  'slicer.c',
  'voice.c',
)
