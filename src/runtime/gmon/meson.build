gmon_runtime_sources = core_sources + core_thread_sources + files('lifecycle.c', 'snapshot.c')

shared_module(
  'callviz-gmon',
  gmon_runtime_sources,
  c_args: runtime_arguments,
  link_args: runtime_link_arguments,
  install_dir: get_option('libdir') / 'callviz',
  kwargs: runtime_settings,
)
