clock = shared_module('clock', 'clock.c', override_options: ['b_sanitize=none'])

foreach name : ['clients', 'edges']
  test(
    name,
    python,
    args: ['-B', files('test_' + name + '.py')],
    env: cli_environment + {
      'PYTHONPATH': meson.project_source_root() / 'tests/cli',
      'VARVE_CLOCK_LIBRARY': clock.full_path(),
    },
    depends: [varve, varved, clock],
    suite: 'limits',
    timeout: 600,
  )
endforeach
