subdir('unit')
subdir('fuzz')

# A Python of the user's own may come first on PATH, and lack the distribution's modules.
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if pytest.found()
  test_environment = {'CALLVIZ': callviz.full_path()}
  if get_option('b_sanitize') != 'none'
    test_environment += {'CALLVIZ_SANITIZED': '1'}
  endif
  test(
    'command line',
    pytest,
    args: ['--quiet', '--numprocesses=auto', '--maxprocesses=4', meson.current_source_dir() / 'cli'],
    env: test_environment,
    depends: callviz,
    is_parallel: false,
    timeout: 3600,
  )
endif
