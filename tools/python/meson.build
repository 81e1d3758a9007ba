# Lays the package out in the build folder, where it can be imported. backend.py makes a wheel of it.
python_headers = dependency(
  'python3',
  version: '>= 3.11',
  method: 'pkg-config',
  include_type: 'system',
  required: get_option('python'),
)
if python_headers.found()
  native_sources = files(
    'native/arrays.c',
    'native/bridge.c',
    'native/handle.c',
    'native/module.c',
    'native/near.c',
    'native/search.c',
    'native/values.c',
  )
  native_symbols = meson.current_source_dir() / 'native/native.sym'
  subdir('varve')
  alias_target('python-package', python_package, varve)
endif
