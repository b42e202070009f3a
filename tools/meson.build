# The installed tools find the library beside them, in any prefix.
fs = import('fs')
rpath = get_option('prefix') / get_option('libdir')
if not fs.is_absolute(get_option('bindir')) and not fs.is_absolute(get_option('libdir'))
  rpath = '$ORIGIN'
  foreach level : get_option('bindir').split('/')
    rpath = rpath / '..'
  endforeach
  rpath = rpath / get_option('libdir')
endif

subdir('record')
subdir('browse')
subdir('sweep')
cli_library = static_library(
  'cli',
  files('cli.c', 'flags.c', 'habits.c', 'parser.c', 'settings.c', 'words.c'),
  files('heap.c', 'processes.c', 'terminal.c'),
  c_args: '-DIS_SANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
  dependencies: [hotlock, glib, threads],
)

commands = {
  'record': record_sources,
  'report': files('hotlock-report.c', 'call_graph.c'),
  'browse': files('browse/hotlock-browse.c'),
  'top': files('browse/hotlock-top.c'),
  'annotate': files('hotlock-annotate.c'),
  'diff': files('hotlock-diff.c'),
  'pack': files('hotlock-pack.c'),
  'sweep': sweep_sources,
}
foreach command, sources : commands
  executable(
    'hotlock-' + command,
    sources,
    link_with: cli_library,
    dependencies: [hotlock, glib, math, command in ['browse', 'top'] ? browser : []],
    install: true,
    install_rpath: rpath,
  )
  # bash loads a command's completion from the file of that name.
  install_data(
    'completion/hotlock.bash',
    rename: 'hotlock-' + command,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endforeach

executable('hotlock', 'hotlock.c', dependencies: glib, install: true)
install_data(
  'completion/hotlock.bash',
  rename: 'hotlock',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data('completion/_hotlock', install_dir: get_option('datadir') / 'zsh/site-functions')
