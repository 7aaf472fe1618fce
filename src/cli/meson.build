cli_sources += files(
  'collect.c',
  'listing.c',
  'load.c',
  'main.c',
  'messages.c',
  'option_table.c',
  'option_values.c',
  'options.c',
  'picture.c',
  'present.c',
  'analysis.c',
  'targets.c',
)
