sources += files(
  'build.c',
  'cycles.c',
  'diagnosis.c',
  'entries.c',
  'filters.c',
  'flow.c',
  'focus.c',
  'graph.c',
  'hide.c',
  'marks.c',
  'order.c',
  'pattern.c',
  'simplify.c',
  'suggest.c',
  'totals.c',
  'tree.c',
  'trim.c',
)

subdir('compare')
subdir('view')
