test_environment = {'CALLVIZ': callviz.full_path()}
if get_option('b_sanitize') != 'none'
  # A finding must not pass for callviz's own status 1.
  suppressions = meson.current_source_dir() / 'leaks.supp'
  test_environment += {
    'CALLVIZ_SANITIZED': '1',
    'ASAN_OPTIONS': 'exitcode=99',
    'UBSAN_OPTIONS': 'exitcode=99:halt_on_error=1:print_stacktrace=1',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(suppressions),
    'G_SLICE': 'always-malloc',
  }
endif
add_test_setup('default', env: test_environment, is_default: true)

subdir('unit')
subdir('fuzz')

# A Python of the user's own may come first on PATH, and lack the distribution's modules.
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if pytest.found()
  test(
    'command line',
    pytest,
    args: ['--quiet', '-rfE', '--numprocesses=auto', '--maxprocesses=4', 'tests/cli'],
    workdir: meson.project_source_root(),
    depends: callviz,
    is_parallel: false,
    timeout: 3600,
  )
endif
