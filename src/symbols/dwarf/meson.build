sources += files('lines.c', 'names.c', 'scopes.c', 'units.c')
