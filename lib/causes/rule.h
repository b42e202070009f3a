/* The rule that picks a cause from what an instruction's samples show. */
#pragma once

#include "causes/causes.h"
#include "causes/footprint.h"
#include "causes/rivals.h"
#include "profile/levels.h"

enum { LEAST_SAMPLES = 16 };

/* Shares are of the samples, unless it says otherwise. */
typedef struct {
    Footprint footprint;
    Rivals rivals;
    double gap; /* for how long its function ran between two of them: nanoseconds, or cycles */
    double next_share, partial_share; /* whose address is only a stand-in */
    double step_share, leap_share;
    double touched_share;  /* on the line of an earlier access by the same pointer */
    double changes;        /* samples that found another value than the last one there */
    double changed_share;  /* of those that could tell */
    bool may_write_itself; /* its function stores through pointers, or calls another */

    double level_samples;
    double level_shares[LEVEL_CONTENDED + 1]; /* by latency, if that was recorded */
} Findings;

Cause cause_from(const Findings *findings);

/* For a load of memory that nobody writes, of whose samples only the values are known. */
Cause cause_from_values(double samples, double new_share, double rising_share);
