sources += files('arrows.c', 'boxes.c', 'classic.c', 'header.c', 'scene.c', 'text.c', 'tooltips.c', 'shape.c')
