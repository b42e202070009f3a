sweep_sources = files(
  'arguments.c',
  'job.c',
  'main.c',
  'plan.c',
  'progress.c',
  'recorder.c',
  'store.c',
  'sweep.c',
)
