sources += files('trace.c', 'trace_log.c')
