sources += files('arguments.c', 'brackets.c', 'libc.c', 'namesakes.c', 'parse.c', 'parts.c', 'path.c', 'public.c', 'shorten.c', 'summary.c')
