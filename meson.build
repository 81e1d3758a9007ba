project(
  'varve',
  'c',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'buildtype=release',
    'debug=true',
    'c_std=c17',
    'cpp_std=c++17',
    'warning_level=2',
  ],
)

if host_machine.system() != 'linux'
  error('Varve needs Linux')
endif

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DVARVE_VERSION="@0@"'.format(meson.project_version()),
  # A score must not depend on whether SIMD or scalar code worked it out.
  '-ffp-contract=off',
  # No library function can be replaced from outside, so calls between them may be inlined.
  '-fno-semantic-interposition',
  language: ['c', 'cpp'],
)
add_project_arguments(
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  '-Wformat=2',
  '-Wno-format-nonliteral',
  '-Wno-format-truncation',
  language: 'c',
)

includes = include_directories('.', 'io/include', 'ipc/include', 'libreader/include')

subdir('io')
