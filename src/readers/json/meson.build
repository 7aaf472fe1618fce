sources += files('json.c', 'saved.c')
