/* Dividing the second pass among threads. */
#pragma once

#include "read/perf/samples/count.h"
#include "read/perf/scan.h"

/* Counts all samples into the recording's profile, and returns how many were unreadable. */
uint64_t count_in_shares(const CountPlan *plan, const Scan *scan, const ReadRequest *request);
