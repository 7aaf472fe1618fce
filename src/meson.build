# Each folder adds its files to `sources`, and the program's own to `cli_sources`.
sources = []
cli_sources = []
layer_arguments = []

subdir('base')
subdir('model')
subdir('input')
subdir('symbols')
subdir('readers')
subdir('analysis')
subdir('style')
subdir('output')
subdir('runtime')
subdir('run')
subdir('cli')

layers = declare_dependency(
  link_with: static_library(
    'callviz',
    sources,
    c_args: strict_warnings + layer_arguments,
    include_directories: includes,
    dependencies: libraries,
  ),
  include_directories: includes,
  dependencies: libraries,
)

callviz = executable(
  'callviz',
  cli_sources,
  c_args: strict_warnings,
  dependencies: layers,
  install: true,
)
