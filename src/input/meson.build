sources += files('escapes.c', 'input.c', 'scan.c', 'source.c')
