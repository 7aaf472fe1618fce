cli_sources += files(
  'analysis.c',
  'collect.c',
  'listing.c',
  'load.c',
  'main.c',
  'messages.c',
  'option_table.c',
  'option_values.c',
  'options.c',
  'present.c',
  'targets.c',
)
