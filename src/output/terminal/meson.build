sources += files('callers.c', 'columns.c', 'digest.c', 'source.c', 'top.c', 'tree.c')
