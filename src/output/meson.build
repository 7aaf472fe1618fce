sources += files('words.c', 'summary.c')

subdir('json')
subdir('render')
subdir('reports')
