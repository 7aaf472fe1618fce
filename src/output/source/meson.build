sources += files('annotate.c', 'files.c')
