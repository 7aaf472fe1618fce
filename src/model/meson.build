sources += files('calls.c', 'index.c', 'merge.c', 'profile.c', 'warnings.c')
