project(
  'callviz',
  'c',
  version: '1.0.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'optimization=3', 'b_lto=true', 'debug=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DCALLVIZ_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)
strict_warnings = cc.get_supported_arguments(
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wwrite-strings',
)

libraries = [cc.find_library('m'), cc.find_library('iberty')]
foreach name : [
  'expat',
  'glib-2.0',
  'libcgraph',
  'libdw',
  'libelf',
  'libgvc',
  'libisal',
  'libpcre2-8',
  'libxxhash',
  'minizip',
  'yajl',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach

includes = include_directories('include', 'src')

embed = find_program('scripts/embed.py')

subdir('themes')
subdir('src')

install_man('docs/callviz.1')
datadir = get_option('datadir')
install_data(
  'completions/callviz.bash',
  rename: 'callviz',
  install_dir: datadir / 'bash-completion/completions',
)
install_data('completions/_callviz', install_dir: datadir / 'zsh/site-functions')
install_subdir(
  'docs',
  exclude_files: 'callviz.1',
  strip_directory: true,
  install_dir: datadir / 'doc/callviz',
)

check = dependency('check', required: get_option('tests'), include_type: 'system')
if check.found()
  subdir('samples')
  subdir('tests')
endif
