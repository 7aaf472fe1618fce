sources += files(
  'debug_file.c',
  'demangle.c',
  'elf_file.c',
  'plt.c',
  'source_lines.c',
  'symbols.c',
  'table.c',
  'identities.c',
)
libraries += dependency('threads')
