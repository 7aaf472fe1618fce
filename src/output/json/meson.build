sources += files('json.c')
