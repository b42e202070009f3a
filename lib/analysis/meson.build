lib_sources += files(
  'analysis.c',
  'annotate.c',
  'annotate_text.c',
  'costs.c',
  'filter.c',
  'groups.c',
  'key_cacheline.c',
  'key_code.c',
  'key_lock.c',
  'key_stack.c',
  'key_task.c',
  'keys.c',
  'line_labels.c',
  'near.c',
  'overview.c',
  'overview_locks.c',
  'query.c',
  'report.c',
  'shares.c',
  'stack_quality.c',
  'summary.c',
  'tree.c',
)

subdir('fields')
subdir('extras')
