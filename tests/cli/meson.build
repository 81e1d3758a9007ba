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
  'bad_input',
  'batches',
  'checkpoints',
  'chunks',
  'contention',
  'daemon',
  'damage',
  'disturbed',
  'filters',
  'group_commit',
  'install',
  'isolation',
  'maintenance',
  'nested_updates',
  'overlays',
  'oversized',
  'prepared',
  'prune',
  'public_data',
  'purge',
  'searching',
  'skip_bad',
  'snapshots',
  'soft_deletes',
  'summaries',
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
