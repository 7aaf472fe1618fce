sources += files(
  'callgrind.c',
  'choice.c',
  'family.c',
  'folder.c',
  'gmon.c',
  'perf_record.c',
  'perf_script.c',
  'preload.c',
  'process.c',
  'run.c',
  'supervise.c',
  'tool.c',
  'trace.c',
  'witness.c',
)

layer_arguments += [
  '-DCALLVIZ_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
  '-DCALLVIZ_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
]
