sources += files('brackets.c', 'namesakes.c', 'parse.c', 'parts.c', 'path.c', 'shorten.c', 'summary.c')
