lib_sources += files(
  'cells.c',
  'delimited.c',
  'folded.c',
  'json.c',
  'markdown.c',
  'pprof.c',
  'text.c',
  'text_fit.c',
  'text_table.c',
  'write.c',
)
lib_sources += custom_target(
  'pprof',
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
foreach name : ['jansson', 'libprotobuf-c', 'zlib']
  lib_dependencies += dependency(name, include_type: 'system')
endforeach

subdir('html')
