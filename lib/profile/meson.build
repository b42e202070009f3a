lib_sources += files(
  'accesses.c',
  'details.c',
  'levels.c',
  'merge.c',
  'moments.c',
  'order.c',
  'profile.c',
  'slices.c',
  'snapshot.c',
)
