sources += files('entry.c', 'facts.c', 'fixed_rows.c', 'gprof.c', 'headings.c', 'matching.c', 'report.c', 'rows.c')
