recorder_sources = files('command.c', 'perf.c', 'recording.c', 'request.c')
record_sources = recorder_sources + files('main.c', 'relay.c', 'session.c')
