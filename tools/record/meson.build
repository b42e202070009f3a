record_sources = files('command.c', 'main.c', 'perf.c', 'relay.c', 'session.c')
