lib_sources += files(
  'annotate/annotate.c',
  'annotate/instructions.c',
  'annotate/layout.c',
  'annotate/listing.c',
  'annotate/page.c',
  'annotate/stalls.c',
  'answer.c',
  'details.c',
  'options.c',
  'overview.c',
  'overview_locks.c',
  'phrases.c',
  'report.c',
  'summary.c',
  'tree.c',
)
subdir('diff')
