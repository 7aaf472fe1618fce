sources += files('load_address.c', 'log_events.c', 'log_line.c', 'modules.c', 'trace.c', 'trace_log.c')
