/* What a command gives: a few lines that say what was measured, and one or more tables. */
#pragma once

#include "analysis/call_tree.h"
#include "table/table.h"

/* Which flame graph of a diff. The texts are its tree's. */
typedef struct {
    const char *event;
    const char *point;
    const char *variant;
    const char *unit;
} StackHeading;

typedef struct {
    StackHeading heading;
    uint32_t call;
    double base;
    double value;
} ComparedStack;

/* What one row has in one slice of time. Blame splits samples, so these need not be whole. */
typedef struct {
    double samples;
    double period;
} SliceSum;

/* Rows with a sum for each slice, so that a page can add up any stretch of time. */
typedef struct {
    Table *table; /* what the rows are */
    GArray *sums;
} Breakdown;

typedef struct {
    uint32_t first;    /* the start of the first slice, in milliseconds */
    uint32_t interval; /* likewise */
    uint32_t count;    /* one if there are no times */
    double start, end; /* of what was read, in seconds */
    GPtrArray *breakdowns;
} PageTimeline;

typedef struct {
    const char *command; /* "report", "annotate" or "diff" */
    GPtrArray *summary;  /* lines, enough for the output to stand alone */
    GPtrArray *tables;
    CallTree *call_tree;      /* of a report, if the format shows stacks; else NULL */
    CallTree *compared_calls; /* likewise of a diff */
    GArray *compared_stacks;  /* ComparedStack, in that tree; those of one heading are together */
    PageTimeline *timeline;   /* of an overview, if the format is a page; else NULL */
    Diagnostics *diagnostics;
    bool threshold_crossed; /* by --fail-if */
    char *undecided;        /* why --fail-if can say neither that nor the opposite; or NULL */
} Result;

/* `command` is a literal. */
Result *result_new(const char *command);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

void result_summarise(Result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds an empty table, which the result owns. */
Table *result_add_table(Result *result, const char *name, Audience audience);

/* The first table of that name, or NULL. */
const Table *result_find_table(const Result *result, const char *name);

/* For a result to own. */
PageTimeline *page_timeline_new(uint32_t first, uint32_t interval, uint32_t count);
Breakdown *page_timeline_add_breakdown(PageTimeline *timeline, const char *name);

/* The slice of a time in milliseconds, and that of a value of the key `time`. */
uint32_t page_timeline_slice(const PageTimeline *timeline, uint32_t time);
uint32_t page_timeline_slice_named(const PageTimeline *timeline, const char *value);

/* A row's sums, by slice. They are valid until the next row is added. */
SliceSum *breakdown_add_row(Breakdown *breakdown, const PageTimeline *timeline);
SliceSum *breakdown_row(const Breakdown *breakdown, const PageTimeline *timeline, size_t row);

static inline void slice_sum_add(SliceSum *sum, SliceSum more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline const Table *result_table(const Result *result, size_t index)
{
    return g_ptr_array_index(result->tables, index);
}
