cli_sources += files('collect.c', 'load.c', 'main.c', 'option_table.c', 'option_values.c', 'options.c')
