sources += files(
  'callers.c',
  'diagnosis.c',
  'gmon.c',
  'records.c',
  'samples.c',
  'parser.c',
)
