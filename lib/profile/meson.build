lib_sources += files('merge.c', 'order.c', 'profile.c', 'slices.c', 'snapshot.c', 'spells.c')
