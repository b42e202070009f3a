lib_sources += files(
  'commands.c',
  'errors.c',
  'options.c',
  'pack.c',
  'plans.c',
  'profiles.c',
  'results.c',
  'texts.c',
)
