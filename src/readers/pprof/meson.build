sources += files('pprof.c')
