lib_sources += files('take_snapshot.c')
