cli_sources += files(
  'census.c',
  'choice.c',
  'column.c',
  'distinct.c',
  'explain.c',
  'hints.c',
  'inference.c',
  'key.c',
  'sparse_shape.c',
  'vector_shape.c',
  'wording.c',
)
