# The system's comes first, since a version manager's wrapper is slow to start.
python = find_program('/usr/bin/python3', 'python3')

cli_environment = {
  'VARVE': varve.full_path(),
  'VARVED': varved.full_path(),
  'VARVE_BUILD': meson.project_build_root(),
  'VARVE_SANITIZE': get_option('b_sanitize'),
}

foreach name : [
  'added_fields',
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
  'filters',
  'group_commit',
  'install',
  'isolation',
  'maintenance',
  'metrics',
  'nested_updates',
  'overlays',
  'oversized',
  'prepared',
  'prune',
  'public_data',
  'purge',
  'repair',
  'search_box',
  'searching',
  'skip_bad',
  'snapshots',
  'soft_deletes',
  'steering',
  'summaries',
  'top',
  'type_ahead',
  'updates',
  'usage',
  'varlink',
  'verbs',
]
  test(
    name,
    python,
    args: ['-B', files('test_' + name + '.py')],
    env: cli_environment,
    depends: [varve, varved, reader_library, client_library],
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
