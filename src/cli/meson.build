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
  'slicer.c',
  'targets.c',
)

# The sanitizers bring their own.
if get_option('b_sanitize') == 'none'
  cli_sources += files('allocators.c')
endif
