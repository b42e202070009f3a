/* The views of report. Each adds its tables to a result. */
#pragma once

#include "analysis/groups.h"
#include "view/view.h"

/* Whether it is for the HTML page, the one format that has both tables and flame graphs. */
static inline bool view_is_page(const View *view)
{
    return view_is_for_people(view) && (view->wants & WANT_STACKS);
}

bool report_add(Result *result, Analysis *analysis, const View *view, GError **error);
bool overview_add(Result *result, Analysis *analysis, const View *view, GError **error);
bool tree_add(Result *result, Analysis *analysis, const View *view, GError **error);

/* The lines that say what was recorded, and the warnings about what that does not allow. */
void summary_add(Result *result, Analysis *analysis, const View *view);
