install_headers('include/varve/reader.h', subdir: 'varve')

reader_objects = static_library(
  'reader',
  'collect/facet.c',
  'collect/sorter.c',
  'collect/stats.c',
  'collect/top.c',
  'handle/follower.c',
  'handle/iterator.c',
  'handle/reader.c',
  'handle/snapshot.c',
  'handle/state.c',
  'handle/whole_index.c',
  'inspect/backup.c',
  'inspect/disk_use.c',
  'inspect/list.c',
  'inspect/status.c',
  'inspect/verify.c',
  'match/boolean.c',
  'match/chunk_scorer.c',
  'match/chunked.c',
  'match/clauses.c',
  'match/column.c',
  'match/conjunction.c',
  'match/constant.c',
  'match/disjunction.c',
  'match/matcher.c',
  'match/phrase.c',
  'match/term.c',
  'query/builder.c',
  'query/column_clauses.c',
  'query/columns.c',
  'query/language.c',
  'query/parser.c',
  'query/search_box.c',
  'query/weigh.c',
  'search/fetch.c',
  'search/hit_chunks.c',
  'search/plan.c',
  'search/results.c',
  'search/scratch.c',
  'search/search.c',
  'search/summaries.c',
  'search/walk.c',
  'view/columns.c',
  'view/document.c',
  'view/head.c',
  'view/open.c',
  'view/view.c',
  dependencies: ipc_read,
)
reader_static = declare_dependency(link_with: reader_objects, dependencies: ipc_read)

request_json = declare_dependency(
  link_with: static_library('request-json', 'request/from_json.c', dependencies: io_json),
  dependencies: io_json,
)

reader_library = shared_library(
  'varve-reader',
  link_whole: reader_objects,
  dependencies: ipc_read,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'reader.sym',
    # The filter builder lies in io, and nothing here calls it.
    '-Wl,--undefined=varve_filter_free',
  ],
  link_depends: 'reader.sym',
  kwargs: public_library,
)
varve_reader = declare_dependency(link_with: reader_library, include_directories: includes)
pkgconfig.generate(
  name: 'varve-reader',
  description: 'Search Varve indexes in your own process',
  libraries: pkgconfig_link_args + '-lvarve-reader',
)
