lib_sources += files('merge.c', 'order.c', 'profile.c', 'snapshot.c', 'spells.c')
