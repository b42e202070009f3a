lib_sources += files('blame.c', 'chain.c', 'misprediction.c', 'rule.c', 'ways.c')
