/* The places in a process at which its threads are about to sleep on a lock, or to wake another. */
#pragma once

#include "read/notes.h"
#include "record/process.h"

typedef struct {
    uint64_t address; /* in the process; zero if the place was not found */
    Marker marker;
    const char *shows; /* what is missed without it, for people; NULL if that hardly matters */
    bool is_timer;     /* a tracepoint can see this sleep too */
} Probe;

enum { MOST_PROBES = 8 };

typedef struct {
    Probe probes[MOST_PROBES]; /* the most telling first */
    size_t count;
    bool is_postgres;
    bool has_frame_pointers; /* at every probe, so that no copy of the stack is needed */
} Probes;

Probes probes_find(Process *process);
