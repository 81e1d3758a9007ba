subdir('unit')
subdir('conformance')
subdir('cli')
