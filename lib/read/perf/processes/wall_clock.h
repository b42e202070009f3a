/*
 * From a recording's clock to the time of day, for comparing with the times of files. Most
 * recordings do not say how the two relate, so the answer is a bound: no later than this.
 */
#pragma once

#include "image/find/host_file.h"
#include "read/perf/format/recording.h"

#define SECOND INT64_C(1000000000)

/* Times of day are in nanoseconds since the epoch. */
typedef struct {
    const Recording *recording;
    TimeSpan span;       /* of the records that have times */
    HostFile file;       /* the recording; zero if it came through a pipe */
    bool is_original;    /* the file was last written when perf finished, and is no later copy */
    bool has_boot_clock; /* its clock counts from a boot of this machine */
    bool has_asked_kernel;
    int64_t boot; /* when that clock was zero, or zero if the kernel would not say */
} WallClock;

WallClock wall_clock_new(const Recording *recording, TimeSpan span);

/* Whether a time of day is surely after a moment on the recording's clock. */
bool wall_clock_is_after(WallClock *clock, int64_t time_of_day, uint64_t moment);

/* Whether it is after perf finished, which if unknown is `delay` after the last record. */
bool wall_clock_is_after_end(WallClock *clock, int64_t time_of_day, int64_t delay);
