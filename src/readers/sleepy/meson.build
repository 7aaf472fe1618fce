sources += files('archive.c', 'sleepy.c')
