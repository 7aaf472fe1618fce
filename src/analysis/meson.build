sources += files(
  'build.c',
  'cycles.c',
  'diagnosis.c',
  'entries.c',
  'graph.c',
  'pattern.c',
  'totals.c',
  'tree.c',
)

subdir('compare')
