sources += files('lines.c', 'names.c', 'scopes.c', 'sources.c', 'units.c')
