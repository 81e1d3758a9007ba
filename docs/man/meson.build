page_python = find_program('/usr/bin/python3', 'python3')
settings_file = files('../../daemon/settings/varved.conf')

# Each page, and the program whose help fills it in.
man_pages = {'varve.1': varve, 'varved.8': varved, 'varved.conf.5': varved}
if is_variable('varve_trace')
  man_pages += {'varve-trace.8': varve_trace}
endif

built_pages = []
foreach page, program : man_pages
  built_pages += custom_target(
    page,
    input: page + '.in',
    output: page,
    command: [
      page_python,
      files('../../tools/scripts/man_page.py'),
      '@INPUT@',
      program,
      settings_file,
      service_paths['CONFIG'],
    ],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
