cli_sources += files(
  'converter.c',
  'document.c',
  'header.c',
  'row.c',
  'scalars.c',
  'target.c',
  'vectors.c',
)
