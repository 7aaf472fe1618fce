sources += files('calls.c', 'copy.c', 'merge.c', 'profile.c', 'runs.c', 'sorted.c', 'warnings.c')
