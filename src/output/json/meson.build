sources += files('facts.c', 'json.c', 'listed.c', 'values.c')
