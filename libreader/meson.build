install_headers('include/varve/reader.h', subdir: 'varve')

reader_objects = static_library(
  'reader',
  'handle/follower.c',
  'handle/iterator.c',
  'handle/reader.c',
  'handle/snapshot.c',
  'handle/state.c',
  'inspect/list.c',
  'inspect/status.c',
  'inspect/verify.c',
  'match/boolean.c',
  'match/clauses.c',
  'match/conjunction.c',
  'match/constant.c',
  'match/disjunction.c',
  'match/matcher.c',
  'match/phrase.c',
  'match/term.c',
  'query/builder.c',
  'query/language.c',
  'query/search_box.c',
  'query/weigh.c',
  'search/fetch.c',
  'search/results.c',
  'search/scratch.c',
  'search/search.c',
  'search/top.c',
  'view/head.c',
  'view/open.c',
  'view/view.c',
  dependencies: ipc_read,
)
reader_static = declare_dependency(link_with: reader_objects, dependencies: ipc_read)

reader_library = shared_library(
  'varve-reader',
  link_whole: reader_objects,
  dependencies: ipc_read,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'reader.sym',
  link_depends: 'reader.sym',
  kwargs: public_library,
)
varve_reader = declare_dependency(link_with: reader_library, include_directories: includes)
pkgconfig.generate(
  name: 'varve-reader',
  description: 'Search Varve indexes in your own process',
  libraries: pkgconfig_link_args + '-lvarve-reader',
)
