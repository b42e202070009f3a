/* What the user asks to have recorded. */
#pragma once

#include "failure.h"

#define USE_PERF "record with perf itself, whose files hotlock reads"

typedef struct {
    const char *path;
    const char *perf;
    GArray *pids;                   /* pid_t; empty if the command itself is recorded */
    char **command;                 /* or NULL, to record until interrupted */
    unsigned frequency, stack_size; /* or zero */
    bool is_quiet;
} Request;

/* Takes the value of --pid, --freq, --stack-size, --call-graph or --perf, and does not copy it. */
bool request_set(Request *request, const char *flag, const char *value, GError **error);
