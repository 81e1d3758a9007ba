# Everything goes under the prefix, so that installing to a home folder needs no privilege. systemd
# looks in these folders under both /usr and /usr/local.
unit_folder = 'lib/systemd/system'

service_paths = {
  'BINDIR': get_option('prefix') / get_option('bindir'),
  'CONFIG': get_option('prefix') / get_option('sysconfdir') / 'varve/varved.conf',
}
configure_file(
  input: 'varved.service.in',
  output: 'varved.service',
  configuration: service_paths,
  install_dir: unit_folder,
)
install_data('varved.socket', 'varved-search.socket', install_dir: unit_folder)
install_data('sysusers.conf', rename: 'varve.conf', install_dir: 'lib/sysusers.d')
install_data('tmpfiles.conf', rename: 'varve.conf', install_dir: 'lib/tmpfiles.d')
