modules = [
  '__init__.py',
  '_link.py',
  '_mutations.py',
  '_native.pyi',
  '_near.py',
  '_session.py',
  '_values.py',
  'errors.py',
  'outcomes.py',
  'py.typed',
  'reader.py',
  'results.py',
  'writer.py',
]

python_package = [
  # The reader is linked in, so that a wheel needs no libvarve-reader beside it.
  shared_module(
    '_native.abi3',
    native_sources,
    name_prefix: '',
    dependencies: [python_headers.partial_dependency(compile_args: true), reader_static, request_json],
    link_args: '-Wl,--version-script=' + native_symbols,
    link_depends: native_symbols,
  ),
  custom_target(
    'python-modules',
    input: [modules, varved],
    output: [modules, 'varved'],
    command: ['cp', '--remove-destination', '@INPUT@', '@OUTDIR@'],
    build_by_default: true,
  ),
]
