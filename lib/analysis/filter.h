/* Choosing the counts that a query is about. */
#pragma once

#include "analysis/analysis.h"

typedef struct {
    GPtrArray *counts; /* those that pass, in the profile's order */
    Amount *totals;    /* for each event, what percentages refer to */
} Selection;

bool selection_init(Selection *selection, Analysis *analysis, const Filters *filters,
                    GError **error);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

/* The selection's LocationIds, once each. */
GArray *selection_locations(const Selection *selection);

/* Blame will need the code of every selected function, which other threads can decode meanwhile.
 * NULL if they are at it already. */
Decoding *selection_decode_ahead(const Selection *selection, Analysis *analysis);

Keep filters_need(const Filters *filters);

/* Whether a name is one of the patterns, or matches one that has * or ?. */
bool filter_matches(char **patterns, const char *name);

/* The same, and a name also matches without its qualifiers. */
bool filter_matches_function(char **patterns, const char *name);

bool filter_matches_event(char **patterns, const Event *event);

/* Checks an option's value: a number, or a range such as 0-3. */
bool filter_check_numbers(const char *value, void *field, GError **error);
