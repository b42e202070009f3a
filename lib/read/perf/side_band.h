/* What the records between samples say: of processes, of events, and of what was lost. */
#pragma once

#include "read/perf/processes/tasks.h"

typedef struct {
    Recording *recording;
    Tasks *tasks;
    uint64_t switches;
    TimeSpan switch_span;
    uint64_t lost_records;
    uint64_t lost_samples;
    uint64_t trace_size;
    uint64_t damaged;
    uint64_t first_damage;
    bool maps_timed_out;
    bool has_new_header; /* set by each record that perf itself wrote, but for the ends of rounds */
    uint64_t last_exit;  /* when a thread last ended, or zero */
} Notes;

/* Takes a record that is no sample, and ends at that offset in its file. */
void notes_take(Notes *notes, Record *record, uint64_t end);

/* To the profile's diagnostics. */
void notes_report_losses(const Notes *notes);
