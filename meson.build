project(
  'varve',
  'c',
  'cpp',
  version: '1.0.0',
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
  # Nothing reads errno after a square root, which can then be one instruction.
  '-fno-math-errno',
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

if host_machine.cpu_family() == 'x86_64'
  # Ranks in bitmaps are everywhere, and every such processor made since 2008 has the instruction.
  add_project_arguments('-mpopcnt', language: 'c')
endif

includes = include_directories('.', 'io/include', 'ipc/include', 'libreader/include')

pkgconfig = import('pkgconfig')
public_library = {'version': meson.project_version(), 'install': true}
pkgconfig_link_args = ['-L${libdir}']
if get_option('prefix') != '/usr'
  # So that a program finds the libraries under any prefix, with no ldconfig.
  pkgconfig_link_args += '-Wl,-rpath,${libdir}'
endif

subdir('io')
subdir('ipc')
subdir('libreader')
subdir('compaction')
subdir('daemon')
subdir('tools')

# It replaces malloc, so it goes into executables only, and never beside a sanitizer.
mimalloc = []
if get_option('b_sanitize') == 'none'
  mimalloc = cc.find_library('mimalloc', has_headers: 'mimalloc.h')
endif

# The tests start thousands of sanitized processes. Each starts and ends sooner with nothing to
# relocate and one copy of the sanitizers' runtime to search for leaks.
quick_start = []
if get_option('b_sanitize') == 'address,undefined' and cc.get_id() == 'gcc'
  quick_start = declare_dependency(link_args: ['-no-pie', '-static-libasan', '-static-libubsan'])
endif

# Both lie at the top of the build folder, since the command looks for the daemon beside itself.
varved = executable(
  'varved',
  'daemon/main.c',
  dependencies: [mimalloc, quick_start, daemon],
  install: true,
)
varve = executable(
  'varve',
  cli_sources,
  dependencies: [quick_start, client_static, reader_static, request_json, input_libraries],
  install: true,
)

if builds_tracer
  varve_trace = executable(
    'varve-trace',
    tracer_sources,
    dependencies: [io_read, ipc_wire, libbpf],
    install: true,
  )
endif

subdir('docs/man')

# After the programs, since the package brings them.
subdir('tools/python')

check = dependency('check', required: get_option('tests'))
if check.found()
  subdir('tests')
endif
