sources += files('callgrind.c', 'costs.c', 'events.c', 'names.c', 'parts.c')
