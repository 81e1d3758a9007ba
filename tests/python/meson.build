python_environment = cli_environment + {
  'PYTHONPATH': ':'.join(
    meson.project_build_root() / 'tools/python',
    meson.project_source_root() / 'tests/cli',
  ),
}
# Only these run the extension's C, which is all that the sanitizers could add to.
python_tests = ['reading', 'sparse', 'values', 'vectors']

if get_option('b_sanitize') == 'none'
  python_tests += ['example', 'failures', 'numpy', 'tutorial', 'writing']
else
  asan = run_command(cc.cmd_array(), '-print-file-name=libasan.so', check: true).stdout().strip()
  # Python is not sanitized itself, and leaves much unfreed at its exit.
  python_environment += {'LD_PRELOAD': asan, 'PYTHONMALLOC': 'malloc', 'LSAN_OPTIONS': 'detect_leaks=0'}
endif

foreach name : python_tests
  test(
    name,
    python,
    args: ['-B', '-X', 'dev', files('test_' + name + '.py')],
    env: python_environment,
    depends: [python_package, varve],
    suite: 'python',
    timeout: 300,
  )
endforeach
