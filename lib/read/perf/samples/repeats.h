/*
 * The per-sample path. Nearly every sample repeats an earlier one in all but its time and period,
 * so a hash of its other bytes leads straight to a running sum, and nothing more is decoded.
 */
#pragma once

#include "read/perf/samples/resolver.h"
#include "read/perf/skim.h"

typedef struct {
    const Recording *recording;
    Machine machine;
    Places *places;
    uint64_t tail_fields; /* those past a sample's period that bear on its count */
    TimeSpan window;
    /* Counts up to MOST_IN_BATCH whole samples that are no repeats, and gives their counts'
     * indexes. */
    void (*count_new)(void *data, Record *samples, uint32_t size, uint32_t *indexes);
    void *data;
} RepeatPlan;

bool repeats_can_take(const Attr *attr, uint64_t tail_fields);

typedef struct Repeats Repeats;

/* It is to read `size` bytes. */
Repeats *repeats_new(const RepeatPlan *plan, uint64_t size);
void repeats_free(Repeats *repeats);

/*
 * Takes the sample that the stream has just given, and those after it that are like it. None if it
 * is not for this path.
 */
SampleSummary repeats_take(Repeats *repeats, Stream *stream, const Record *first);

/* Adds the running sums to the profile. */
void repeats_finish(Repeats *repeats);
