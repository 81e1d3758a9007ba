install_headers('include/varve/error.h', subdir: 'varve')

threads = dependency('threads')
unistring = cc.find_library('unistring', has_headers: 'uniwbrk.h')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

# Errors, buffers and JSON output: what every other part uses.
io_base = declare_dependency(
  link_with: static_library(
    'io-base',
    'base/arena.c',
    'base/buffer.c',
    'base/error.c',
    'base/hash.c',
    'base/pause.c',
    'base/printable.c',
    'json/write.c',
    include_directories: includes,
    dependencies: [unistring, xxhash],
  ),
  include_directories: includes,
  dependencies: [threads, unistring],
)

io_json = declare_dependency(
  link_with: static_library(
    'io-json',
    'json/parse.cc',
    'json/tree.c',
    dependencies: [io_base, dependency('simdjson')],
  ),
  dependencies: io_base,
)
