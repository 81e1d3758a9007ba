compat_environment = cli_environment + {
  'PYTHONPATH': ':'.join(
    meson.project_build_root() / 'tools/python',
    meson.project_source_root() / 'tests/cli',
  ),
}
interface_targets = [varve, varved, reader_library, client_library, stall]
if python_headers.found()
  interface_targets += python_package
endif

foreach name : ['interface', 'newer_index', 'old_indexes', 'rules']
  test(
    name,
    python,
    args: ['-B', files('test_' + name + '.py')],
    env: compat_environment,
    depends: interface_targets,
    suite: 'compat',
    timeout: 300,
  )
endforeach

run_target(
  'record-interface',
  command: [python, '-B', files('record.py')],
  env: compat_environment,
  depends: interface_targets,
)
run_target(
  'make-fixture',
  command: [python, '-B', files('make_fixture.py')],
  env: compat_environment,
  depends: [varve, varved],
)
