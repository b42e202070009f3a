/* What the HTML page adds up again when a stretch of time is selected. */
#pragma once

#include "view/views.h"

static inline bool view_has_timeline(const View *view)
{
    return view_is_overview(view) && view_is_page(view);
}

/* Makes the result's timeline: its slices, the threads' states in each, and the episodes. */
bool page_timeline_add(Result *result, Analysis *analysis, const View *view, GError **error);

/* Adds the overview's functions, stalls, waits, locks and holders to that timeline. */
bool breakdowns_add(PageTimeline *timeline, Analysis *analysis, const View *view, GError **error);

/* The query with only its filters on threads, so that it is of all their time. */
Query query_of_threads(const Query *query);
