sources += files('marshal.c', 'pstats.c')
