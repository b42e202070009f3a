lib_sources = []
lib_dependencies = [glib, math, threads]

# In dependency order: a folder includes only those before it.
subdir('base')
subdir('profile')
subdir('events')
subdir('code')
subdir('image')
subdir('fields')
subdir('pack')
subdir('read')
subdir('runs')
subdir('blame')
subdir('causes')
subdir('locks')
subdir('holders')
subdir('record')
subdir('analysis')
subdir('compare')
subdir('table')
subdir('view')
subdir('write')
subdir('api')

lib_include = [public_include, include_directories('.')]

# Tests and fuzzers link this archive to reach what the shared library hides.
internal_library = static_library(
  'hotlock-internal',
  lib_sources,
  include_directories: lib_include,
  dependencies: lib_dependencies,
  c_args: get_option('fuzz') ? ['-fsanitize=fuzzer-no-link'] : [],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal = declare_dependency(
  link_with: internal_library,
  include_directories: lib_include,
  dependencies: lib_dependencies,
)

hotlock_library = shared_library(
  'hotlock',
  link_whole: internal_library,
  dependencies: lib_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'hotlock.map',
  link_depends: 'hotlock.map',
  version: '0.1.0',
  install: true,
)
hotlock = declare_dependency(link_with: hotlock_library, include_directories: public_include)

install_headers('../include/hotlock.h')
# Nothing that the library is built from shows through its header, so a user needs none of it.
import('pkgconfig').generate(
  name: 'hotlock',
  description: 'Hot functions, stalls, locks and differences from perf and oprofile profiles',
  libraries: ['-L${libdir}', '-lhotlock'],
)
