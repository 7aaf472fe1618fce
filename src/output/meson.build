sources += files('dot.c', 'ranking.c', 'summary.c', 'words.c')

subdir('json')
subdir('render')
subdir('reports')
subdir('scene')
subdir('terminal')
