/* From each thread's switches, in order of time, to its spells on and off the CPU. */
#pragma once

#include "read/perf/format/decode.h"

typedef struct {
    enum { SWITCHES_UNRECORDED, SWITCHES_FROM_RECORDS, SWITCHES_FROM_TRACEPOINT } source;
    uint64_t end; /* of the recording */
} SwitchPlan;

typedef struct SwitchTracker SwitchTracker;

/* Spells go to `profile`, cut down to `window`. */
SwitchTracker *switch_tracker_new(Profile *profile, SwitchPlan plan, TimeSpan window);
void switch_tracker_free(SwitchTracker *tracker);

/* A sample that was taken as a thread was about to leave the CPU. It says where that will wait. */
void switch_tracker_take_sample(SwitchTracker *tracker, int32_t tid, const SampleKey *key);

/* One that says where the thread will wait if it sleeps at once. NULL takes that back. */
void switch_tracker_take_marker(SwitchTracker *tracker, int32_t tid, uint64_t time,
                                const SampleKey *key);

/* `id` is all that is known of a wait whose thread leaves without such a sample. */
void switch_tracker_take(SwitchTracker *tracker, const Switch *change, ThreadId id);

/* For each other sample, in any order. */
void switch_tracker_note_running(SwitchTracker *tracker, int32_t tid, uint64_t time);

/* Adds the spells that outlast the recording, and warns of waits that could not be measured. */
void switch_tracker_finish(SwitchTracker *tracker);
