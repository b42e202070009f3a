/*
 * The figures of a pasted text on their way to being runs. A reader for each layout lists them,
 * and then the titles between them say which are repeats of each other.
 */
#pragma once

#include "runs/experiment.h"
#include "runs/labels.h"

/* Texts are in the experiment's pool, so that equal ones have equal addresses. */
typedef struct {
    Score score;         /* without a result, the variant only takes its place in the order */
    size_t line;         /* an index */
    const char *variant; /* NULL if neither its line nor a heading says */
    const char *label;   /* what a quoted copy of its line would show too */
    const char *setting; /* the case: only figures of the same one are compared */
    const char *workload;
    bool is_in_sentence;
    bool is_left_out;
} Entry;

typedef struct {
    Experiment *experiment;
    const Output *output;
    const char *name;
    LabelRules *rules;
    GArray *entries;  /* in the order of their lines */
    bool *is_figures; /* for each line, whether a reader took it, so that it is no title */
    /* To tell whether "1.020" may be a thousand. */
    const char *least_dotted;
    size_t dotted_line;
    double largest_whole;
} Entries;

static inline Entry *entry_at(const Entries *entries, size_t index)
{
    return &g_array_index(entries->entries, Entry, index);
}

static inline unsigned long long line_number(const Entries *entries, size_t line)
{
    return entries->output->places[line].number;
}

/* `figure` is the throughput as it was written. */
void entries_add(Entries *entries, Entry entry, const char *figure);

/* Fails if a point in a figure may as well group thousands. */
bool entries_check_decimals(const Entries *entries, GError **error);

/* pasted_table.c: the first table, and any later ones with the same header */
bool entries_read_table(Entries *entries, GError **error);

/* sections.c: reads the titles, and gives the entries any variant and client count that they lack
 */
GArray *entries_find_sections(Entries *entries);

/* Puts the name of its case before each entry's setting, if those sections make several. */
void entries_assign_cases(Entries *entries, const GArray *sections);
