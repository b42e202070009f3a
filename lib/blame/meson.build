lib_sources += files('blame.c', 'chain.c', 'faults.c', 'misprediction.c', 'rule.c', 'ways.c')
