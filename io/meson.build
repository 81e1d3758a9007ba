install_headers('include/varve/error.h', 'include/varve/filter.h', subdir: 'varve')

threads = dependency('threads')
unistring = cc.find_library('unistring', has_headers: 'uninorm.h')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

# Errors, buffers and JSON output: what every other part uses.
io_base = declare_dependency(
  link_with: static_library(
    'io-base',
    'base/arena.c',
    'base/base64.c',
    'base/buffer.c',
    'base/denial.c',
    'base/error.c',
    'base/hash.c',
    'base/pause.c',
    'base/printable.c',
    'filter/build.c',
    'json/tree.c',
    'json/write.c',
    include_directories: includes,
    dependencies: [unistring, xxhash],
  ),
  include_directories: includes,
  dependencies: [threads, unistring, cc.find_library('m')],
)

io_json = declare_dependency(
  link_with: static_library(
    'io-json',
    'filter/from_json.c',
    'json/parse.cc',
    'json/sparse.c',
    'report/events.c',
    'report/prometheus.c',
    'report/totals.c',
    dependencies: [io_base, dependency('simdjson')],
  ),
  dependencies: io_base,
)

simd_variants = []
if host_machine.cpu_family() == 'x86_64'
  simd_flags = {
    'avx2': ['-mavx2', '-mbmi'],
    'avx512': ['-mavx512bw', '-mavx512vbmi'],
    'vectors/avx2': ['-mavx2', '-mf16c'],
    'vectors/avx512': ['-mavx512bw', '-mavx512vbmi', '-mavx512vnni', '-mavx512vpopcntdq'],
  }
  foreach name, flags : simd_flags
    simd_variants += static_library(
      'io-' + name.underscorify(),
      'simd/@0@.c'.format(name),
      c_args: flags,
      include_directories: includes,
    )
  endforeach
endif

zstd = dependency('libzstd')
stemmer = cc.find_library('stemmer', has_headers: 'libstemmer.h')

# The read half: all that a search process links. It can make files, for a backup, but no format.
io_read = declare_dependency(
  link_with: static_library(
    'io-read',
    'analysis/analyzer.c',
    'analysis/characters.c',
    'analysis/speller.c',
    'analysis/words.c',
    'base/key_sort.c',
    'base/shortlist.c',
    'file/directory.c',
    'file/hidden.c',
    'file/mapping.c',
    'file/posix.c',
    'file/volume.c',
    'format/blocks/row_blocks.c',
    'format/bmp/block.c',
    'format/bmp/bmp.c',
    'format/bmp/grid.c',
    'format/codes/codes.c',
    'format/column/column.c',
    'format/document/document.c',
    'format/document/patch.c',
    'format/document/scalars.c',
    'format/envelope/artifact.c',
    'format/journal/record.c',
    'format/keys/keys.c',
    'format/manifest/checkpoints.c',
    'format/manifest/manifest.c',
    'format/mask/mask.c',
    'format/maxscore/maxscore.c',
    'format/model/model.c',
    'format/model/probe.c',
    'format/model/rotation.c',
    'format/order/order.c',
    'format/overlay/cursor.c',
    'format/overlay/numbers.c',
    'format/overlay/overlay.c',
    'format/overlay/pick.c',
    'format/overlay/row_list.c',
    'format/overlay/row_stream.c',
    'format/segment/segment.c',
    'format/store/store.c',
    'format/text/chunks.c',
    'format/text/misspellings.c',
    'format/text/postings.c',
    'format/text/text.c',
    'format/text/verify.c',
    'format/updated/updated.c',
    'format/values/values.c',
    'format/vectors/vectors.c',
    'schema/binary.c',
    'schema/column_value.c',
    'schema/date.c',
    'schema/schema.c',
    'schema/sparse.c',
    'schema/value.c',
    'schema/vector.c',
    'simd/dispatch.c',
    'simd/portable.c',
    'simd/vectors/portable.c',
    link_whole: simd_variants,
    dependencies: [io_base, zstd, stemmer],
  ),
  dependencies: io_base,
)

io_write = declare_dependency(
  link_with: static_library(
    'io-write',
    'base/numbering.c',
        'base/string_sort.c',
    'base/tasks.c',
    'file/uring.c',
    'format/bmp/build.c',
    'format/bmp/grid_writer.c',
    'format/bmp/writer.c',
    'format/codes/build.c',
    'format/codes/encoder.c',
    'format/codes/writer.c',
    'format/column/string_set.c',
    'format/column/writer.c',
    'format/document/encode.c',
    'format/document/encode_vectors.c',
    'format/envelope/output.c',
    'format/keys/writer.c',
    'format/maxscore/build.c',
    'format/maxscore/writer.c',
    'format/model/points.c',
    'format/order/writer.c',
    'format/overlay/lookup.c',
    'format/overlay/writer.c',
    'format/segment/batch.c',
    'format/segment/build.c',
    'format/segment/writer.c',
    'format/store/writer.c',
    'format/text/build.c',
    'format/text/postings_writer.c',
    'format/text/term_filter.c',
    'format/text/word_table.c',
    'format/text/writer.c',
    'format/values/writer.c',
    'format/vectors/writer.c',
    'schema/parse.c',
    'schema/parse_field.c',
    dependencies: [io_read, io_json, zstd, dependency('liburing')],
  ),
  dependencies: [io_read, io_json],
)
