sources += files('numbers.c', 'stacks.c', 'table.c', 'xperf.c')
