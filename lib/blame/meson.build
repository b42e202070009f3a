lib_sources += files('blame.c', 'chain.c', 'rule.c', 'ways.c')
