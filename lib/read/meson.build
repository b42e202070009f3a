lib_sources += files('options.c', 'pack.c', 'read.c')

subdir('perf')
subdir('text')
