/* How long waits were. */
#pragma once

#include "analysis/groups.h"

/* In nanoseconds, to within 9%. NaN for other events, and for packs of format 1. */
typedef struct {
    double longest;
    double p99;
} WaitLengths;

/* Of a group that keeps its portions. */
WaitLengths wait_lengths(const Group *group);
