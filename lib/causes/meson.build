lib_sources += files('causes.c', 'footprint.c', 'rivals.c', 'rule.c', 'uses.c')
