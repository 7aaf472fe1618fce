sources += files('gprof.c')
