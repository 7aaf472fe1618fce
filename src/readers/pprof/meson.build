sources += files('frames.c', 'message.c', 'pprof.c')
