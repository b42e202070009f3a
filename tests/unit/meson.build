foreach area : [
  'base',
  'spaces',
  'events',
  'code',
  'flow',
  'image',
  'titles',
  'runs',
  'blame',
  'locks',
  'statistics',
  'align',
]
  test(area, executable('test_' + area, 'test_@0@.c'.format(area), dependencies: [internal, cmocka]))
endforeach
executable('decoding', '../programs/decoding.c', dependencies: internal)
