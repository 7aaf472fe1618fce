sources += files(
  'builder.c',
  'classic.c',
  'edges.c',
  'header.c',
  'nodes.c',
  'page.c',
  'scene.c',
  'shape.c',
  'text.c',
  'tooltips.c',
)
