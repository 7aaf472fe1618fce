sources += files(
  'call_sites.c',
  'callers.c',
  'diagnosis.c',
  'gmon.c',
  'records.c',
  'samples.c',
  'parser.c',
)
