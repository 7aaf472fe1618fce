sources += files('errors.c', 'index.c', 'memory.c', 'sort.c', 'string_pool.c')
