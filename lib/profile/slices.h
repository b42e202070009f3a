/*
 * Time is kept in slices of `origin.interval`. A slice is known by its start, in milliseconds from
 * the start of the recording, so that it stays what it is in a sum of profiles or a coarser table.
 */
#pragma once

#include "profile/profile.h"

#define MILLISECOND UINT64_C(1000000) /* in nanoseconds */

enum {
    MOST_SLICES = 20000,
    SLICES_KEPT = 128, /* at most, unless an interval is asked for */
    SLICES_SHOWN = 50, /* likewise */
};

/* For a recording of so many nanoseconds. Each such interval divides all the longer ones. */
uint32_t usual_interval(uint64_t duration);

/* The least multiple of the profile's interval that is at least `asked`, or gives SLICES_SHOWN. */
uint32_t shown_interval(const Origin *origin, uint32_t asked);

/* The slice of a time on the recording's clock. */
static inline uint32_t slice_at(const Origin *origin, uint64_t time)
{
    if (!origin->interval || time <= origin->start)
        return 0;
    uint64_t since = MIN(time - origin->start, origin->skipped + origin->duration - 1);
    uint32_t milliseconds = (uint32_t)MIN(since / MILLISECOND, UINT32_MAX);
    return milliseconds - milliseconds % origin->interval;
}

/* Where the slice of `time` ends, on that clock, but no later than `end`. */
uint64_t slice_end(const Origin *origin, uint64_t time, uint64_t end);

/* Adds a sample of so long a time, as a count for each of its slices. The first has the sample. */
void profile_add_span(Profile *profile, SampleKey key, uint64_t start, uint64_t end);

/* Keeps the counts of the slices that start from `first` up to before `end`. */
void profile_keep_slices(Profile *profile, uint64_t first, uint64_t end);
