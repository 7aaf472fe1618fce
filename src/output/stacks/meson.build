sources += files('amounts.c', 'folded.c', 'pprof.c')
