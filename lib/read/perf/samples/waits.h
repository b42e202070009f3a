/* The events `wait` and `on-cpu`: a sample for each spell, whose period is its length. */
#pragma once

#include "read/perf/samples/history.h"

typedef struct {
    enum { SWITCHES_UNRECORDED, SWITCHES_FROM_RECORDS, SWITCHES_FROM_TRACEPOINT } source;
    uint64_t end; /* of the recording */
} SwitchPlan;

/*
 * Uses up a history. It adds those events within the profile's window, and any moments that the
 * profile is to have, and warns of waits that could not be measured.
 */
void waits_add(Profile *profile, History *history, SwitchPlan plan, unsigned jobs);
