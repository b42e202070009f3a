lib_sources += files(
  'catalog.c',
  'claims.c',
  'enumerators.c',
  'fields.c',
  'linkage.c',
  'naming.c',
  'path.c',
  'step.c',
  'stored.c',
  'trace.c',
  'types.c',
  'values.c',
)
