scdoc = find_program('scdoc', required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

foreach page : [
  'hotlock.1',
  'hotlock.7',
  'hotlock-record.1',
  'hotlock-report.1',
  'hotlock-browse.1',
  'hotlock-top.1',
  'hotlock-annotate.1',
  'hotlock-diff.1',
  'hotlock-pack.1',
  'hotlock-sweep.1',
  'libhotlock.3',
]
  custom_target(
    page,
    input: 'man' / page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
