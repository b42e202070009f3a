foreach parser : [
  'perf_data',
  'text',
  'xml',
  'run_output',
  'code',
  'elf',
  'symbol_list',
  'pack',
  'lock_data',
]
  executable(
    'fuzz_' + parser,
    'fuzz_@0@.c'.format(parser),
    dependencies: internal,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
