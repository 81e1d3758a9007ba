# These look at what is installed, which a sanitizer does not change.
foreach name : ['debian', 'manual', 'units']
  test(
    name,
    python,
    args: ['-B', files('test_' + name + '.py')],
    env: cli_environment + {'PYTHONPATH': meson.project_source_root() / 'tests/cli'},
    depends: [varve, varved, reader_library, client_library, built_pages],
    suite: 'package',
    # The longest starts first, so that the other tests run beside it.
    priority: name == 'debian' ? 10 : 0,
    timeout: 600,
  )
endforeach
