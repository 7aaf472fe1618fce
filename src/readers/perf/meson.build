sources += files('chain.c', 'events.c', 'perf.c', 'sample_line.c')
