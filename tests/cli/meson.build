python = find_program('python3')

cli_environment = {
  'VARVE': varve.full_path(),
  'VARVED': varved.full_path(),
  'VARVE_BUILD': meson.project_build_root(),
  'VARVE_SANITIZE': get_option('b_sanitize'),
}

foreach name : [
  'backends',
  'bad_input',
  'contention',
  'daemon',
  'damage',
  'disturbed',
  'install',
  'isolation',
  'public_data',
  'searching',
  'snapshots',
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
