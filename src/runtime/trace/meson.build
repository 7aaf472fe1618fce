# These run inside other people's programs, so they take on no sanitizer.
tracer_sources = files(
  'clock.c',
  'endings.c',
  'exceptions.c',
  'hooks.c',
  'interpose.c',
  'jumps.c',
  'modules.c',
  'records.c',
  'save.c',
  'signals.c',
  'threads.c',
  'write.c',
)
tracer_arguments = strict_warnings + ['-U_FORTIFY_SOURCE']
tracer_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false', 'optimization=2']
tracer_libraries = [dependency('threads'), cc.find_library('dl', required: false)]

tracer = shared_library(
  'callviz-trace',
  tracer_sources,
  c_args: tracer_arguments,
  # Binding a symbol late is not safe in a signal handler, nor on a nearly full stack.
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete'],
  include_directories: includes,
  dependencies: tracer_libraries,
  gnu_symbol_visibility: 'hidden',
  override_options: tracer_options,
  install: true,
)

static_library(
  'callviz-trace',
  tracer_sources,
  c_args: tracer_arguments + ['-DCV_TRACER_ARCHIVE'],
  include_directories: includes,
  dependencies: tracer_libraries,
  gnu_symbol_visibility: 'hidden',
  override_options: tracer_options,
  install: true,
)

import('pkgconfig').generate(
  tracer,
  description: 'Function tracer for programs built with -finstrument-functions',
)
