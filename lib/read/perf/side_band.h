/* Side-band records: those between samples, which tell of processes, events and losses. */
#pragma once

#include "read/perf/processes/tasks.h"
#include "read/perf/throttling.h"

typedef struct {
    Recording *recording;
    Tasks *tasks;
    Throttling *throttling;
    uint64_t lost_records;
    uint64_t lost_samples;
    uint64_t trace_size;
    uint64_t damaged;
    uint64_t first_damage;
    bool maps_timed_out;
    uint64_t last_exit; /* when a thread last ended, or zero */
} SideBand;

/* Takes a record that is no sample or switch, and ends at that offset in its file. */
void side_band_take(SideBand *side_band, Record *record, uint64_t end);

/* To the profile's diagnostics. */
void side_band_report_losses(const SideBand *side_band);
