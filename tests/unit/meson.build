foreach name : ['analysis', 'input', 'model', 'names']
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [layers, check])
  test(name, program, timeout: 300)
endforeach
