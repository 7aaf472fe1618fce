sources += files(
  'arrows.c',
  'curve.c',
  'destination.c',
  'graphviz.c',
  'png.c',
  'renderer.c',
  'worker.c',
)

# Old headers have no version number to test.
if cc.compiles(
  '''#include <gvc.h>
  char **(*list)(GVC_t *, const char *, int *, char *) = gvPluginList;''',
  args: '-Werror=incompatible-pointer-types',
  dependencies: dependency('libgvc'),
  name: 'gvPluginList with four arguments',
)
  layer_arguments += '-DCV_PLUGIN_LIST_TAKES_FOUR'
endif
