# The benchmark's C programs. Only `tools/bench` asks for them, through the target bench-programs.
bench_commands = files('drivers/common/commands.c')
bench_driver = bench_commands + files(
  'drivers/common/driver.c',
  'drivers/common/request.c',
  'drivers/common/searches.c',
)
bench_programs = [
  executable(
    'bench-varve',
    bench_driver,
    'drivers/varve/store.c',
    dependencies: [io_base, varve_client, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-columns',
    bench_commands,
    'drivers/varve/columns/changes.c',
    'drivers/varve/columns/driver.c',
    'drivers/varve/columns/reads.c',
    dependencies: [io_base, varve_client, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-vectors',
    bench_commands,
    'drivers/varve/vectors/driver.c',
    'drivers/varve/vectors/searches.c',
    'drivers/varve/vectors/vector_file.c',
    'drivers/varve/vectors/writes.c',
    dependencies: [io_base, varve_client, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-requests',
    bench_commands,
    'drivers/varve/requests.c',
    dependencies: [io_base, request_json, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-apply',
    bench_commands,
    'drivers/varve/apply.c',
    dependencies: [io_base, varve_client],
    build_by_default: false,
  ),
  executable(
    'bench-reader',
    bench_commands,
    'drivers/varve/reader.c',
    dependencies: [io_base, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-clients',
    'drivers/varve/clients.c',
    dependencies: [io_base, varve_client, dependency('threads')],
    build_by_default: false,
  ),
  executable(
    'bench-snapshot',
    'drivers/varve/snapshot.c',
    include_directories: includes,
    dependencies: [varve_reader, dependency('threads')],
    build_by_default: false,
  ),
  executable(
    'bench-from-c',
    bench_commands,
    'drivers/varve/from_c.c',
    dependencies: [io_base, varve_reader],
    build_by_default: false,
  ),
  executable(
    'bench-first-answer',
    'drivers/varve/first_answer.c',
    include_directories: includes,
    dependencies: varve_reader,
    build_by_default: false,
  ),
]

bench_sqlite = dependency('sqlite3', required: false)
if bench_sqlite.found()
  bench_programs += executable(
    'bench-fts5',
    bench_driver,
    'drivers/fts5/database.c',
    'drivers/fts5/search.c',
    'drivers/fts5/store.c',
    dependencies: [io_base, io_json, bench_sqlite],
    build_by_default: false,
  )
endif

alias_target('bench-programs', bench_programs)
