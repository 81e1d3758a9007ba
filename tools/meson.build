subdir('cli')
subdir('trace')
subdir('benchmark')
