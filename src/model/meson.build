sources += files('calls.c', 'merge.c', 'profile.c', 'warnings.c')
