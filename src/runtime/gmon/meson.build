# Loaded into users' programs, so it never carries a sanitizer.
shared_module(
  'callviz-gmon',
  files('lifecycle.c', 'next.c', 'signals.c', 'snapshot.c', 'exec.c'),
  c_args: strict_warnings,
  dependencies: [dependency('threads'), cc.find_library('dl')],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,now',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: get_option('libdir') / 'callviz',
)
