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

typedef struct {
    const char *command; /* "report", "annotate" or "diff" */
    GPtrArray *summary;  /* lines, enough for the output to stand alone */
    GPtrArray *tables;
    CallTree *call_tree;      /* of a report, if the format shows stacks; else NULL */
    CallTree *compared_calls; /* likewise of a diff */
    GArray *compared_stacks;  /* ComparedStack, in that tree; those of one heading are together */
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

static inline const Table *result_table(const Result *result, size_t index)
{
    return g_ptr_array_index(result->tables, index);
}
