/*
 * When samples come faster than kernel.perf_event_max_sample_rate, the kernel stops the event until
 * the next timer tick. What it would have counted meanwhile is in no sample.
 */
#pragma once

#include "read/perf/format/recording.h"

typedef struct Throttling Throttling;

Throttling *throttling_new(void);
void throttling_free(Throttling *throttling);

/* Takes a THROTTLE or UNTHROTTLE record. */
void throttling_take(Throttling *throttling, const Recording *recording, Record *record);

/* Once the samples are counted: gives each event its `throttled_period`, and warns of it. */
void throttling_report(const Throttling *throttling, Profile *profile);
