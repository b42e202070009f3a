/*
 * Threads that sleep on a lock from before a recording until after it, as in a deadlock. They leave
 * no trace in the recording, which alone would show a server at rest.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int pid, tid;
    uint64_t seen;     /* nanoseconds of CLOCK_MONOTONIC */
    uint64_t switches; /* how often it had gone to sleep by then */
    bool is_on_lock;   /* else it may as well be waiting for work */
} Sleeper;

/* Adds those of a process's threads that may now be asleep on a lock. */
void sleepers_find(GArray *sleepers, int pid, bool is_postgres);

/* Whether it has been asleep since before `start`. */
bool sleeper_has_slept_since(const Sleeper *sleeper, uint64_t start);
