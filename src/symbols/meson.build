subdir('elf')
subdir('names')
