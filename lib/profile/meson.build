lib_sources += files(
  'levels.c',
  'merge.c',
  'order.c',
  'profile.c',
  'slices.c',
  'snapshot.c',
  'spells.c',
)
