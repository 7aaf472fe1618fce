tracer_sources = core_sources + core_file_sources + files(
  'clock.c',
  'deferral.c',
  'exceptions.c',
  'hooks.c',
  'jumps.c',
  'loader.c',
  'records.c',
  'save.c',
  'threads.c',
  'write.c',
)

tracer = shared_library(
  'callviz-trace',
  tracer_sources,
  c_args: runtime_arguments,
  link_args: runtime_link_arguments,
  kwargs: runtime_settings,
)

static_library(
  'callviz-trace',
  tracer_sources,
  c_args: runtime_arguments + ['-DCV_RUNTIME_ARCHIVE'],
  kwargs: runtime_settings,
)

import('pkgconfig').generate(
  tracer,
  description: 'Function tracer for programs built with -finstrument-functions',
)
