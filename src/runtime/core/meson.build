core_sources = files(
  'endings.c',
  'hooks.c',
  'next.c',
  'signal_stack.c',
  'signals.c',
  'start.c',
  'system.c',
)
core_thread_sources = files('threads.c')
core_file_sources = files('encoder.c', 'modules.c', 'output.c')
