/*
 * Starting the user's command, and holding it until perf is ready. Breakpoints need addresses,
 * which exist only once the program and its C library are loaded, so it is traced up to there.
 */
#pragma once

#include "failure.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;      /* zero if there is none, or it has ended */
    bool is_loaded; /* else it is held before its program runs, and its code cannot be looked at */
    int gate;       /* what it then waits on */
    int status;     /* as the shell's $?, once it has ended */
} Command;

typedef struct {
    int output; /* becomes its standard output */
    /* The terminal is in use: it reads nothing, its errors go to `output`, and it ends with us. */
    bool is_hidden;
} Streams;

/* Without `load`, it is held at once. */
bool command_start(Command *command, char *const *words, Streams streams, bool load,
                   GError **error);
void command_release(Command *command);

/* Whether it has ended, in which case `status` is set. */
bool command_has_ended(Command *command);

/* Asks it and its descendants to end, and after some seconds makes them. */
void command_stop(Command *command);

/* Ends a command that was never released. */
void command_abandon(Command *command);
