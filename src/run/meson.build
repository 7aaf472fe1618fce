sources += files(
  'callgrind.c',
  'choice.c',
  'collector.c',
  'descendants.c',
  'folder.c',
  'gmon.c',
  'group_watcher.c',
  'launcher.c',
  'perf_data.c',
  'perf_file.c',
  'perf_record.c',
  'perf_script.c',
  'preload.c',
  'process.c',
  'run.c',
  'sample.c',
  'supervise.c',
  'tool.c',
  'trace.c',
)

layer_arguments += [
  '-DCALLVIZ_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
  '-DCALLVIZ_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
]
layer_arguments += '-DCALLVIZ_CAN_SAMPLE=@0@'.format(sampler_is_supported.to_int())
