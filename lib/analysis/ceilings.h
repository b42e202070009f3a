/*
 * A lock that one thread at a time can hold is held for at most all of the time. So the share of
 * the time that it is held now bounds the throughput on any number of processors.
 */
#pragma once

#include "analysis/holds.h"

typedef struct {
    const char *lock;
    double held;      /* the seconds for which it was held exclusively */
    double needed;    /* of those, what more processors would not take away */
    double error;     /* of that, as a share, at 95% confidence */
    bool is_bounding; /* it has enough samples, and one holder does not serve many */
} Ceiling;

/* For each lock that is no array, the lowest ceiling first. `held` starts with the key `lock`. */
GArray *ceilings_of(Analysis *analysis, const Groups *held);
