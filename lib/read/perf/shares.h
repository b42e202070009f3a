/* Dividing the second pass among threads. */
#pragma once

#include "read/perf/samples/count.h"
#include "read/perf/scan.h"

/* Counts all samples into the recording's profile, and adds its waits. */
Unreadable count_in_shares(const CountPlan *plan, const Scan *scan, const ReadRequest *request);
