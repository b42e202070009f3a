lib_sources += files(
  'alignment.c',
  'cells.c',
  'diff.c',
  'sheets.c',
  'summary.c',
  'tables.c',
)
