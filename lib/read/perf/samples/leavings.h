/*
 * A cache for the samples that threads give as they leave the CPU. Where every switch has one,
 * those are most of the recording, and they come from a few hundred stacks.
 */
#pragma once

#include "read/perf/format/sample.h"
#include "read/perf/samples/resolver.h"

typedef struct {
    Count repeats;       /* those that are not yet in the profile */
    uint32_t moment_key; /* zero until the caller has filled in the keys */
} Leaving;

typedef struct Leavings Leavings;

typedef void CountTaker(void *data, const Count *count);

/* `take` gets the repeats of each entry as it leaves the cache. */
Leavings *leavings_new(Resolver *resolver, Machine machine, CountTaker *take, void *data);
void leavings_finish(Leavings *leavings);

/* The entry for samples like this one. NULL if its key depends on more than the cache compares. */
Leaving *leavings_find(Leavings *leavings, const Sample *sample);
