sources += files('annotate.c', 'choose.c', 'files.c')
