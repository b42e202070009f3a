/* One recording, from finding the processes to the finished file. */
#pragma once

#include "failure.h"

typedef struct {
    char *path;
    char *perf;
    GArray *pids;                   /* pid_t; empty if the command itself is recorded */
    char **command;                 /* or NULL, to record until interrupted */
    unsigned frequency, stack_size; /* or zero */
    bool is_quiet;
} Request;

/* `status` is the command's, and is set even after a failure. */
bool session_record(const Request *request, int *status, GError **error);
