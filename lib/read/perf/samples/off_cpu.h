/*
 * The samples of perf record --off-cpu. A long sleep may have a sample of its own, stamped with its
 * end. All others are added up by thread and stack, and those sums have no time.
 */
#pragma once

#include "read/perf/format/sample.h"

/* Counts what lies within the window. */
void off_cpu_add(Profile *profile, TimeSpan window, const Sample *sample, SampleKey key);
