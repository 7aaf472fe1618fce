sources += files('canonical.c', 'facts.c', 'json.c', 'values.c')
