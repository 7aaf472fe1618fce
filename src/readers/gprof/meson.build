sources += files('entry.c', 'facts.c', 'gprof.c', 'headings.c', 'matching.c', 'report.c', 'rows.c')
