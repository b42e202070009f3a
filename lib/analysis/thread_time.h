/* How the threads' time divides, over the whole recording and in each slice of it. */
#pragma once

#include "analysis/lock_costs.h"

typedef enum {
    STATE_RUNNING, /* but not spinning */
    STATE_LOCKS,   /* asleep on one, or spinning */
    STATE_IO,
    STATE_PREEMPTED,
    STATE_IDLE,
    STATE_OTHER,
    STATE_COUNT,
} ThreadState;

/* The seconds that threads spent on something. */
typedef struct {
    const char *lock; /* its label; or NULL */
    double total;
    double *slices;
} Series;

typedef struct {
    uint32_t first; /* the start of the first slice, in milliseconds */
    uint32_t interval;
    uint32_t count;    /* zero if the profile has no times of one recording */
    double start, end; /* of what was read, in seconds */
    bool has_waits;
    Series states[STATE_COUNT];
    GArray *locks; /* Series */
} ThreadTime;

/* The query may have no filters but those on threads. `costs` are by the same. */
bool thread_time_init(ThreadTime *times, Analysis *analysis, const Query *query,
                      const LockCosts *costs, GError **error);
void thread_time_clear(ThreadTime *times);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadTime, thread_time_clear)

/* Seconds from the start of the recording to that of a slice, or to the end for `count`. */
double slice_seconds(const ThreadTime *times, uint32_t slice);

/* The mean number of threads in a series, from one slice up to before another. */
double mean_threads(const ThreadTime *times, const Series *series, uint32_t first, uint32_t end);
