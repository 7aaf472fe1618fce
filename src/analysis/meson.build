sources += files(
  'build.c',
  'cycles.c',
  'diagnosis.c',
  'entries.c',
  'filters.c',
  'flow.c',
  'focus.c',
  'grain.c',
  'graph.c',
  'hide.c',
  'lines.c',
  'order.c',
  'pattern.c',
  'refine.c',
  'simplify.c',
  'suggest.c',
  'totals.c',
  'tree.c',
  'trim.c',
)

subdir('compare')
subdir('view')
