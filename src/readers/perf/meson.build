sources += files('frames.c', 'perf.c', 'text_cache.c')
