lib_sources += files('code.c', 'extras.c', 'stacks.c')
