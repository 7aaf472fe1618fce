sources += files(
  'addresses.c',
  'chain.c',
  'events.c',
  'frame_line.c',
  'layout.c',
  'modules.c',
  'perf.c',
  'sample_line.c',
)
