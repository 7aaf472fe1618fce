sources += files('dot.c', 'fit.c', 'picture.c', 'ranking.c', 'summary.c', 'words.c', 'writers.c')

subdir('json')
subdir('render')
subdir('reports')
subdir('scene')
subdir('stacks')
subdir('terminal')
