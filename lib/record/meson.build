lib_sources += files('lwlocks.c', 'plan.c', 'probes.c', 'process.c', 'roles.c', 'sleepers.c')
