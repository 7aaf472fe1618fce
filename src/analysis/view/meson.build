sources += files('choose.c', 'connect.c', 'flame.c', 'view.c', 'ways.c')
