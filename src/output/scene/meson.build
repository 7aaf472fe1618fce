sources += files('edges.c', 'nodes.c', 'classic.c', 'header.c', 'scene.c', 'text.c', 'tooltips.c', 'shape.c')
