sources += files('chain.c', 'events.c', 'frames.c', 'perf.c', 'sample_line.c', 'text_cache.c')
