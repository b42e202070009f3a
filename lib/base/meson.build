lib_sources += files(
  'diagnostics.c',
  'error.c',
  'file.c',
  'file_set.c',
  'interner.c',
  'option.c',
  'output_file.c',
  'parallel.c',
  'string_pool.c',
  'text.c',
)
lib_dependencies += dependency('libxxhash', include_type: 'system')
