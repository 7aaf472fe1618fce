sources += files('color.c', 'theme.c')
sources += custom_target(
  input: themes,
  output: 'theme_files.c',
  command: [embed, '@OUTPUT@', 'cv_theme_files', '@INPUT@'],
)
