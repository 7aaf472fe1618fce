sources += files('facts.c', 'gprof.c', 'headings.c', 'matching.c', 'report.c', 'rows.c')
