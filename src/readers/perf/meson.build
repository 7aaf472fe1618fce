sources += files('chain.c', 'events.c', 'modules.c', 'perf.c', 'sample_line.c')
