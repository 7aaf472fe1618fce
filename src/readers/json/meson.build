sources += files('document.c', 'events.c', 'facts.c', 'json.c', 'marks.c', 'saved.c', 'shapes.c')
