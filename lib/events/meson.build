lib_sources += files(
  'abilities.c',
  'arm.c',
  'cpus.c',
  'identify.c',
  'kinds.c',
  'ratios.c',
  'spelling.c',
  'suggest.c',
  'tables.c',
  'twins.c',
)
# libpfm is loaded on first use: see tables.c.
cc.has_header('perfmon/pfmlib.h', required: true)
lib_dependencies += cc.find_library('dl', required: false)
