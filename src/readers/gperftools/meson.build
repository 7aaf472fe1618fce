sources += files('gperftools.c', 'memory_map.c')
