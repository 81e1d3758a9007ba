cli_sources += files(
  'dates.c',
  'decompress.c',
  'input.c',
  'layout.c',
  'lines.c',
  'notation.c',
  'numbers.c',
  'outline.c',
  'records.c',
  'rows.c',
  'sniff.c',
  'stream.c',
  'table.c',
  'text.c',
  'values.c',
  'vectors.c',
)

input_libraries = [cc.find_library('csv', has_headers: 'csv.h'), dependency('zlib'), zstd]
