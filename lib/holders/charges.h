/* Dividing the time that threads waited for a lock among those who held it meanwhile. */
#pragma once

#include "holders/contests.h"

/* Some waiting, within one slice of time. */
typedef struct {
    Holding *holding; /* NULL if no holder is known */
    bool was_free;    /* then, whether the lock had none */
    uint32_t slice;
    uint64_t nanoseconds;
} Charge;

/* These append Charges that add up to the waiting, and to the same whatever the slices are. */
void sleeps_charge(Contest *contest, const Origin *origin, GArray *charges);
void spins_charge(const Sightings *sightings, Contest *contest, const Origin *origin,
                  GArray *charges);

/* The share of a holding's time that counts. Unsampled time is what the samples leave over. */
static inline double holding_weight(const Holding *holding)
{
    const Section *section = holding->section;
    if (holding->kind != HOLDING_UNSAMPLED)
        return 1;
    return (double)(section->ran - MIN(section->sampled, section->ran)) / (double)section->ran;
}
