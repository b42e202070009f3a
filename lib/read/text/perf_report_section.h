/* The rows of perf report for one event or group, and the counts that their figures stand for. */
#pragma once

#include "read/text/perf_report_row.h"
#include "read/text/perf_tree.h"
#include "read/text/totals.h"

typedef struct {
    SampleKey key;
    Decimal percent;
    Amount amount;
} ReportEntry;

typedef struct {
    const char *events; /* a name, or "group { a, b }" */
    uint64_t samples;   /* of all of them, or zero if it is not given exactly */
    Total rounded;      /* the samples that a count such as "36K" allows */
    uint64_t period;
    bool has_heading;
    bool has_layout;
    ReportLayout layout;
    GArray *entries; /* a run for each row, with one for each event */
    GHashTable *seen_names;
    double last_first; /* the first percentage of the last row */
    double first_sum;
    bool shows_children; /* its first column behaves as only Children does */
    bool rules_out_children;
    Forest *forest;
    bool has_partial_trees; /* they are wrapped, or show only what was unfolded in perf's browser */
} ReportSection;

/* Adds the events and counts of a complete section to the profile. Its entries are used up. */
void report_section_add(Passage *passage, ReportSection *section);
