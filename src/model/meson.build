sources += files('calls.c', 'copy.c', 'merge.c', 'profile.c', 'sorted.c', 'warnings.c')
