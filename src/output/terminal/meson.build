sources += files('columns.c', 'top.c', 'tree.c')
