/* The first pass: everything but the samples, and where the second pass may be divided. */
#pragma once

#include "read/perf/side_band.h"
#include "read/perf/skim.h"

/* How much of the progress of reading is this pass's. */
#define SCAN_PART 0.4

typedef struct {
    GArray *pieces; /* FileRanges that can be read on their own, in order */
    uint64_t size;  /* of them all */
    RecordTally tally;
    TimeSpan span; /* of the samples, or else of the switches; backwards if they have no times */
    SideBand side_band;
} Scan;

void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Damage ends a file early, and goes to the profile's diagnostics. */
void scan_recording(Scan *scan, Recording *recording, Tasks *tasks, const ReadRequest *request);
