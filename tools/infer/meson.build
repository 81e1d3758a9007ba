cli_sources += files(
  'census.c',
  'choice.c',
  'column.c',
  'distinct.c',
  'explain.c',
  'hints.c',
  'inference.c',
  'key.c',
  'wording.c',
)
