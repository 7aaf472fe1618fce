# Without the option the targets are still compiled, so that they are linted and cannot rot.
foreach name : ['reader', 'names', 'executable']
  source = 'fuzz_' + name + '.c'
  if get_option('fuzz')
    executable('fuzz_' + name, source, dependencies: layers, link_args: '-fsanitize=fuzzer')
  else
    static_library('fuzz_' + name, source, dependencies: layers)
  endif
endforeach
