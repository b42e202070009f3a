lib_sources += files('notes.c', 'options.c', 'pack.c', 'read.c')

subdir('perf')
subdir('text')
