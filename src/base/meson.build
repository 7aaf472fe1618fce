sources += files('errors.c', 'index.c', 'memory.c', 'out_of_memory.c', 'sort.c', 'string_pool.c')
