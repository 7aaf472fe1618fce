sources += files('choose.c', 'connect.c', 'view.c', 'ways.c')
