sources += files(
  'builder.c',
  'classic.c',
  'edges.c',
  'flame.c',
  'header.c',
  'legend.c',
  'nodes.c',
  'page.c',
  'scene.c',
  'shape.c',
  'text.c',
  'tooltips.c',
)
