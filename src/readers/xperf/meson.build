sources += files('xperf.c')
