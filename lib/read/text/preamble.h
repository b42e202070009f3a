/* What oprofile and perf print above a table, and the columns of counts that oprofile describes. */
#pragma once

#include "read/text/passage.h"
#include "read/text/totals.h"

Preamble *preamble_new(void);
void preamble_free(Preamble *preamble);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preamble, preamble_free)

bool preamble_starts(const Line *line);

/* Takes one statement of a preamble, if the current line starts one. */
bool preamble_read(Preamble *preamble, Lines *lines);
void preamble_forget(Preamble *preamble);

/* Notes in the profile what the comments of perf --header said. */
void preamble_describe_recording(Passage *passage);

/* The event that the heading of perf top named, or "". */
const char *preamble_top_event(const Preamble *preamble);

/* An event as oprofile sets it up. */
typedef struct {
    const char *name;
    const char *description; /* or NULL */
    uint64_t unit_mask;
    uint64_t interval;
} Counter;

/* Adds an event for each counter, under names that tell them apart. */
void counters_identify(Passage *passage, const Counter *counters, size_t count, EventId *events);

typedef struct {
    EventId event;
    int32_t cpu;
    Thread thread;
    Total total;
    uint64_t shown; /* the samples that were added */
} CountColumn;

/* An array of CountColumn for `count` columns. Also notes the CPU in the profile's origin. */
GArray *columns_new(Passage *passage, size_t count);

void column_add(Passage *passage, CountColumn *column, StringId application,
                const Location *location, uint64_t samples);

/*
 * Accounts for the samples that the percentages imply and the rows do not show. Returns whether
 * each column has one total that explains its percentages.
 */
bool columns_finish(Passage *passage, const GArray *columns);
