/* The times at which a run was much worse than it usually was. A steady run has none. */
#pragma once

#include "analysis/thread_time.h"

typedef struct {
    uint32_t first, end; /* slices */
    const Series *cause; /* the lock or the state that rose most */
    double threads;      /* in that, on average */
    double usual;        /* the same in the median slice */
} Episode;

/* In order of time. */
GArray *episodes_of(const ThreadTime *times);

/* The portions of a group that are within an episode, as a group that is to be cleared. */
Group episode_part(const ThreadTime *times, const Episode *episode, const Group *group);
