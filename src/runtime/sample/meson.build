# It holds the gmon collector too, so that a -pg program has one core for both.
sampler_sources = gmon_runtime_sources + core_file_sources + files('start.c')
sampler_arguments = runtime_arguments
sampler_link_arguments = runtime_link_arguments

# Otherwise the library only says why it does not sample.
sampler_is_supported = (
  host_machine.cpu_family() in ['x86_64', 'aarch64']
  and cc.has_header_symbol('dlfcn.h', '_dl_find_object', args: '-D_GNU_SOURCE')
  # Only libgcc's unwinder has this, and others take the loader's lock.
  and cc.has_function('__frame_state_for', args: '-static-libgcc')
)
if sampler_is_supported
  sampler_sources += files(
    'lifecycle.c',
    'machine.c',
    'profile.c',
    'samples.c',
    'table.c',
    'task_clock.c',
    'ticks.c',
    'unwind.c',
    'unwind_tables.c',
  )
  sampler_arguments += '-DCV_SAMPLER_IS_SUPPORTED'
  # A private unwinder, which shares no state or lock with the program's.
  sampler_link_arguments += [
    '-static-libgcc',
    '-Wl,--exclude-libs,ALL',
    '-Wl,--wrap=_Unwind_Find_FDE,--wrap=abort',
  ]
endif

shared_module(
  'callviz-sample',
  sampler_sources,
  c_args: sampler_arguments,
  link_args: sampler_link_arguments,
  install_dir: get_option('libdir') / 'callviz',
  kwargs: runtime_settings,
)
