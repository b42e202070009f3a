lib_sources += files(
  'catalog.c',
  'claims.c',
  'dwarf_fields.c',
  'linkage.c',
  'naming.c',
  'path.c',
  'step.c',
  'trace.c',
  'types.c',
  'values.c',
)
