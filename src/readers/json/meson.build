sources += files(
  'document.c',
  'events.c',
  'facts.c',
  'functions.c',
  'json.c',
  'lines.c',
  'marks.c',
  'probe.c',
  'runs.c',
  'saved.c',
  'shapes.c',
)
