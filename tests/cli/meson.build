# The system's comes first, since a version manager's wrapper is slow to start.
python = find_program('/usr/bin/python3', 'python3')

stall = shared_module('stall', 'stall.c', override_options: ['b_sanitize=none'])

cli_environment = {
  'VARVE': varve.full_path(),
  'VARVED': varved.full_path(),
  'VARVE_BUILD': meson.project_build_root(),
  'VARVE_SANITIZE': get_option('b_sanitize'),
  'VARVE_STALL_LIBRARY': stall.full_path(),
}

foreach name : [
  'activation',
  'added_fields',
  'any_damage',
  'backends',
  'backup',
  'bad_input',
  'batches',
  'checkpoints',
  'chunks',
  'contention',
  'daemon',
  'damage',
  'disk_use',
  'disturbed',
  'error_codes',
  'filters',
  'formats',
  'full_disk',
  'group_commit',
  'guides',
  'hybrid',
  'inference',
  'install',
  'isolation',
  'logging',
  'maintenance',
  'metrics',
  'near',
  'nested_updates',
  'overlays',
  'oversized',
  'prepared',
  'prune',
  'public_data',
  'purge',
  'reordering',
  'repair',
  'search_box',
  'search_socket',
  'searching',
  'settings',
  'skip_bad',
  'slow_searches',
  'snapshots',
  'socket_reads',
  'soft_deletes',
  'sparse',
  'spellings',
  'steering',
  'summaries',
  'top',
  'training',
  'type_ahead',
  'updates',
  'usage',
  'users',
  'varlink',
  'vector_input',
  'verbs',
]
  test(
    name,
    python,
    args: ['-B', files('test_' + name + '.py')],
    env: cli_environment,
    depends: [varve, varved, reader_library, client_library, stall],
    suite: 'cli',
    timeout: 300,
  )
endforeach

if builds_tracer and daemon_args.contains('-DVARVE_PROBES')
  test(
    'tracer',
    python,
    args: ['-B', files('test_tracer.py')],
    env: cli_environment + {'VARVE_TRACE': varve_trace.full_path()},
    depends: [varve, varved, varve_trace],
    suite: 'cli',
    timeout: 300,
  )
endif

# tools/check installs the outside client there. Without it, the test is skipped.
test(
  'outside_client',
  find_program(meson.project_source_root() / 'build-clients/bin/python', python.full_path()),
  args: ['-B', files('test_outside_client.py')],
  env: cli_environment,
  depends: [varve, varved],
  suite: 'cli',
  timeout: 300,
)
