sources += files('sleepy.c')
