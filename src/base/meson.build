sources += files('errors.c', 'index.c', 'memory.c', 'string_pool.c')
