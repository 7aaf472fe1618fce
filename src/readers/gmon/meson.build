sources += files('gmon.c')
