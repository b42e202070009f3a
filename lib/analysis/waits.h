/* The event `wait`: a sample for each spell off the CPU, whose period is its length. */
#pragma once

#include "analysis/groups.h"

/* Adds it and ON_CPU_EVENT to a profile that has switches, before that is sealed. */
void waits_add(Profile *profile);

/* In nanoseconds, to within 9%. NaN for other events, and for packs of format 1. */
typedef struct {
    double longest;
    double p99;
} WaitLengths;

/* Of a group that keeps its portions. */
WaitLengths wait_lengths(const Group *group);
