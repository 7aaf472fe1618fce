sources += files('perf.c')
