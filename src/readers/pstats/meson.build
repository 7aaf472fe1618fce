sources += files('pstats.c')
