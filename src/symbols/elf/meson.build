sources += files(
  'debug_file.c',
  'demangle.c',
  'elf_file.c',
  'plt.c',
  'symbols.c',
  'table.c',
  'identities.c',
)
libraries += dependency('threads')
