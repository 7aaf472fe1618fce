sources += files('brackets.c', 'namesakes.c', 'parse.c', 'path.c', 'shorten.c', 'summary.c')
