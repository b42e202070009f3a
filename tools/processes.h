/* What the commands that run other programs share: their signals, endings and families. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The living among `roots` and all their descendants, as an array of pid_t. */
GArray *processes_under(const pid_t *roots, size_t count);

/* Exit statuses, as a shell gives them. */
enum { SIGNALLED = 128, CANNOT_EXECUTE = 127 };

/* The shell's $? for a status from waitpid(). */
int process_ending(int status);

/* Blocks SIGCHLD and the signals that ask this process to end. Returns their signalfd, or -1. */
int process_take_signals(void);
