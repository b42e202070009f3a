foreach area : [
  'base',
  'spaces',
  'events',
  'code',
  'flow',
  'replay',
  'image',
  'titles',
  'runs',
  'blame',
  'locks',
  'rows',
  'statistics',
  'align',
]
  program = executable('test_' + area, 'test_@0@.c'.format(area), dependencies: [internal, cmocka])
  test(area, program, workdir: meson.project_source_root() / 'tests')
endforeach
executable('decoding', '../programs/decoding.c', dependencies: internal)
executable('spells', '../programs/spells.c', dependencies: internal)
executable('ask', '../programs/ask.c', dependencies: hotlock)
executable('queries', '../programs/queries.c', dependencies: internal)
