/* The views of report. Each adds its tables to a result. */
#pragma once

#include "analysis/groups.h"
#include "view/view.h"

bool report_add(Result *result, Analysis *analysis, const View *view, GError **error);
bool overview_add(Result *result, Analysis *analysis, const View *view, GError **error);
bool tree_add(Result *result, Analysis *analysis, const View *view, GError **error);

/* The lines that say what was recorded, and the warnings about what that does not allow. */
void summary_add(Result *result, Analysis *analysis, const View *view);
