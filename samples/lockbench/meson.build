# Each variant changes one setting of variant.h.
lockbench_variants = {
  'base': [],
  'partitions1': ['-DPARTITIONS=1'],
  'partitions128': ['-DPARTITIONS=128'],
  'spinlock': ['-DSTATE_UNDER_SPINLOCK=1'],
  'spinning': ['-DSPINS_BEFORE_QUEUEING=200'],
  'split': ['-DLOCK_PARTS=8'],
  'dense': ['-DDENSE_SLOTS=1'],
  'slowholder': ['-DROWS_CHECKED_IN_COMMIT=200000'],
  'stride64': ['-DSEMAPHORE_STRIDE=64'],
  'stride128': ['-DSEMAPHORE_STRIDE=128'],
  'stride4096': ['-DSEMAPHORE_STRIDE=4096'],
}

# These programs are there to be profiled, so they are the same in every type of build.
lockbench_flags = ['-O2', '-g', '-fno-omit-frame-pointer', '-fno-sanitize=all']
lockbench_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false']

lockbench_common = static_library(
  'lockbench',
  'main.c',
  'system.c',
  c_args: lockbench_flags,
  override_options: lockbench_options,
)
foreach name, setting : lockbench_variants
  executable(
    'lockbench-' + name,
    'lock.c',
    'server.c',
    c_args: lockbench_flags + setting,
    link_args: '-fno-sanitize=all',
    link_with: lockbench_common,
    dependencies: threads,
    override_options: lockbench_options,
  )
endforeach
