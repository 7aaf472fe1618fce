foreach name : ['names', 'input', 'model', 'style', 'words']
  source = 'test_' + name + '.c'
  if import('fs').exists(source)
    test(name, executable('test_' + name, source, dependencies: [layers, check]), timeout: 300)
  endif
endforeach
