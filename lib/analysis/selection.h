/* The counts that a query is about, and the portions that its keys make of them. */
#pragma once

#include "analysis/keys/keys.h"

typedef struct {
    Analysis *analysis;
    Keys keys;
    Keys conditions;   /* those of the filter `where` */
    GPtrArray *counts; /* those that pass in whole or in part, in the profile's order */
    Amount *totals;    /* for each event, what percentages refer to; zero if it is filtered out */
    bool is_blamed;    /* portions have suspects, as a key or filter needs; a caller may set it */
} Selection;

bool selection_init(Selection *selection, Analysis *analysis, const Query *query, GError **error);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

/* Gets each portion that passes, with a value for each key. */
typedef void PortionVisitor(void *data, const Portion *portion, const char *const *values);

void selection_visit(const Selection *selection, PortionVisitor *visit, void *data);

/* The selection's LocationIds, once each. */
GArray *selection_locations(const Selection *selection);

/*
 * Blame will need the code of every selected function, which other threads can decode meanwhile.
 * NULL if they are at it already.
 */
Decoding *selection_decode_ahead(const Selection *selection);

/* Without a list of events, all are chosen but those that were recorded to build others. */
bool filters_choose_event(const Filters *filters, const Profile *profile, const Event *event);
