subdir('cli')
subdir('trace')
subdir('benchmark')
subdir('completion')
