sources += files(
  'build.c',
  'cycles.c',
  'diagnosis.c',
  'entries.c',
  'estimate.c',
  'filters.c',
  'flow.c',
  'focus.c',
  'grain.c',
  'graph.c',
  'hide.c',
  'lines.c',
  'order.c',
  'paths.c',
  'pattern.c',
  'refine.c',
  'simplify.c',
  'stacks.c',
  'suggest.c',
  'totals.c',
  'tree.c',
  'trim.c',
  'uncertainty.c',
)

subdir('compare')
subdir('view')
