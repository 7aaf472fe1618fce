sources += files(
  'builder.c',
  'classic.c',
  'edges.c',
  'header.c',
  'nodes.c',
  'scene.c',
  'shape.c',
  'text.c',
  'tooltips.c',
)
