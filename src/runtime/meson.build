# These run inside other people's programs, so they take on no sanitizer.
runtime_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false', 'optimization=2']
runtime_arguments = strict_warnings + ['-U_FORTIFY_SOURCE', '-fasynchronous-unwind-tables']
# Valgrind 3.19 gives up on a program if a library in it has clang's DWARF 5.
runtime_arguments += cc.get_supported_arguments('-fdebug-default-version=4')
runtime_libraries = [dependency('threads'), cc.find_library('dl', required: false)]
runtime_link_arguments = [
  # Binding a symbol late is not safe in a signal handler, nor on a nearly full stack.
  '-Wl,-z,now',
  '-Wl,-z,nodelete',
  '-Wl,--version-script=' + meson.current_source_dir() / 'core/exports.map',
]
runtime_settings = {
  'include_directories': includes,
  'dependencies': runtime_libraries,
  'gnu_symbol_visibility': 'hidden',
  'override_options': runtime_options,
  'install': true,
}

subdir('core')
subdir('gmon')
subdir('sample')
subdir('trace')
