/* A value for each process or thread that changes with time. */
#pragma once

#include "base/interner.h"
#include "read/read.h"

typedef struct {
    GArray *changes;
    Interner latest;
} Timeline;

void timeline_init(Timeline *timeline);
void timeline_clear(Timeline *timeline);

/* While it is being built, in order of time. Values start as zero. */
void timeline_set(Timeline *timeline, int32_t id, uint64_t time, uint32_t value);
uint32_t timeline_latest(const Timeline *timeline, int32_t id);
void timeline_finish(Timeline *timeline);

/* Once finished: the value at a time. Narrows `span` to the times for which it holds. */
uint32_t timeline_at(const Timeline *timeline, int32_t id, uint64_t time, TimeSpan *span);
