sources += files('callgrind.c')
