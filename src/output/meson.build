subdir('render')
subdir('reports')
