# The package holds no C, so a sanitized run would add nothing to the other suites.
if get_option('b_sanitize') == 'none'
  test(
    'typescript',
    find_program('run.sh'),
    env: cli_environment,
    depends: [varve, varved],
    suite: 'typescript',
    timeout: 300,
  )
endif
