/* One run of perf on some processes and their descendants. */
#pragma once

#include "perf.h"
#include "request.h"

#include <hotlock.h>

typedef struct {
    const Request *request;
    GArray *roots;         /* pid_t; not owned */
    unsigned most_seconds; /* if set, it is one of many short ones, and leaves nothing in caches */
    hl_plan *plan;
    Perf perf;
} Recording;

/* Fails unless there is a perf, and this user may record the processes that were named. */
bool request_check(const Request *request, GError **error);

/* `can_look` is false for a command that has not yet loaded its program. */
bool recording_plan(Recording *recording, bool can_look, GError **error);

/* Starts perf on an existing file, and returns once it records. */
bool recording_attach(Recording *recording, const char *path, GError **error);

/* Learns about the processes that there are now. */
void recording_observe(Recording *recording);

/*
 * Stops perf, and completes the file. `output` is the benchmark's, or NULL. The times are those of
 * g_get_monotonic_time(), and `end` is zero if perf ended before it.
 */
bool recording_finish(Recording *recording, const char *path, const char *output, gint64 start,
                      gint64 end, GError **error);

/* It can then be planned again. */
void recording_clear(Recording *recording);
