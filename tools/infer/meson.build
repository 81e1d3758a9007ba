cli_sources += files(
  'choice.c',
  'column.c',
  'distinct.c',
  'explain.c',
  'hints.c',
  'inference.c',
  'key.c',
  'survey.c',
  'wording.c',
)
