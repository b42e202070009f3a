catalogue = import('fs').read('catalogue.txt')
literal = catalogue.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(output: 'built_in.h', configuration: {'BUILT_IN_CATALOGUE': '"' + literal + '"'})

lib_sources += files(
  'activity.c',
  'arrays.c',
  'cache_lines.c',
  'catalogue.c',
  'census.c',
  'counters.c',
  'data_names.c',
  'labels.c',
  'lock_code.c',
  'locks.c',
  'loops.c',
  'names.c',
  'oracle.c',
  'postgres.c',
  'references.c',
  'semaphores.c',
  'sharing.c',
  'sites.c',
  'stack_walk.c',
  'values.c',
  'word_lines.c',
  'words.c',
  'wrappers.c',
)
