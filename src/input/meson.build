sources += files('input.c', 'scan.c', 'source.c')
