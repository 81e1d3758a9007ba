install_headers('include/varve/client.h', subdir: 'varve')
install_data('varlink/io.varve.varlink', install_dir: get_option('datadir') / 'varve')
interfaces_folder = meson.current_source_dir() / 'varlink'

# The read half: all that a search process links.
ipc_read = declare_dependency(
  link_with: static_library(
    'ipc-read',
    'pins/holder.c',
    'pins/scan.c',
    'ring/ring.c',
    dependencies: io_read,
  ),
  dependencies: io_read,
)

ipc_wire = declare_dependency(
  link_with: static_library('ipc-wire', 'varlink/wire.c', dependencies: io_json),
  dependencies: io_json,
)

ipc_write = declare_dependency(
  link_with: static_library('ipc-write', 'ring/publish.c', dependencies: [ipc_read, io_write]),
  dependencies: [ipc_read, ipc_wire, io_write],
)

installed_daemon = get_option('prefix') / get_option('bindir') / 'varved'
client_objects = static_library(
  'client',
  'client/client.c',
  'client/link.c',
  'client/operations.c',
  'client/spawn.c',
  'client/transaction.c',
  c_args: '-DVARVE_INSTALLED_DAEMON="@0@"'.format(installed_daemon),
  dependencies: ipc_wire,
)
client_static = declare_dependency(link_with: client_objects, dependencies: ipc_wire)

client_library = shared_library(
  'varve-client',
  link_whole: client_objects,
  dependencies: ipc_wire,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'client.sym',
  link_depends: 'client.sym',
  kwargs: public_library,
)
varve_client = declare_dependency(link_with: client_library, include_directories: includes)
pkgconfig.generate(
  name: 'varve-client',
  description: 'Write to and administer Varve indexes',
  libraries: pkgconfig_link_args + '-lvarve-client',
)
