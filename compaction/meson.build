compaction = declare_dependency(
  link_with: static_library(
    'compaction',
    'fold.c',
    'policy.c',
    'read_ahead.c',
    'rewrite.c',
    'rewriters/blocks.c',
    'rewriters/column.c',
    'rewriters/keys.c',
    'rewriters/store.c',
    'rewriters/text.c',
    'row_map.c',
    dependencies: [reader_static, io_write],
  ),
  dependencies: [reader_static, io_write],
)
