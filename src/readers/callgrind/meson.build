sources += files('callgrind.c', 'costs.c', 'events.c', 'names.c', 'namesakes.c', 'parts.c')
