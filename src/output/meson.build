sources += files('dot.c', 'fit.c', 'picture.c', 'ranking.c', 'summary.c', 'words.c', 'writers.c')

subdir('json')
subdir('render')
subdir('reports')
subdir('scene')
subdir('source')
subdir('stacks')
subdir('terminal')
