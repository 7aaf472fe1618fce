sources += files('calls.c', 'index.c', 'memory.c', 'merge.c', 'profile.c', 'warnings.c')
