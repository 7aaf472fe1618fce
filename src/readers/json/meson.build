sources += files('document.c', 'events.c', 'facts.c', 'json.c', 'saved.c', 'shapes.c')
