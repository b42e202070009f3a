/* Where the program slept. The sample of a wait is in the scheduler, which says nothing. */
#pragma once

#include "analysis/analysis.h"

static inline bool sample_is_wait(const Profile *profile, const SampleKey *sample)
{
    return sample->stack && sample_kind(profile, sample) == EVENT_WAIT;
}

/* A wait's stack without the frames of the kernel, the C library and the lock. Needs `locks`. */
Frames sleep_frames(Analysis *analysis, const SampleKey *wait, bool with_inlined);
