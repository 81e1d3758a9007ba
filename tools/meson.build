subdir('cli')
subdir('benchmark')
