lib_sources += files(
  'gather.c',
  'load.c',
  'read_database.c',
  'schema.c',
  'take_snapshot.c',
  'write_database.c',
)
lib_dependencies += dependency('sqlite3', version: '>= 3.36', include_type: 'system')
