/*
 * An instruction that takes a page fault runs again, and an interrupt that had to wait for the
 * kernel falls on it, not after it. On x86 a sample's registers tell. This is for the rest.
 */
#pragma once

#include "blame/ways.h"

typedef struct FaultFinder FaultFinder;

FaultFinder *fault_finder_new(const Profile *profile, Images *images);
void fault_finder_free(FaultFinder *finder);

/* Whether the samples at a location, which is at `place`, lie as those of page faults do. */
bool may_be_faulting(FaultFinder *finder, LocationId location, Place place);
