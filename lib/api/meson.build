lib_sources += files('commands.c', 'errors.c', 'options.c', 'pack.c', 'profiles.c', 'results.c')
