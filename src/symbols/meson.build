sources += files('files.c', 'modules.c', 'search.c')

subdir('dwarf')
subdir('elf')
subdir('names')
subdir('pe')
