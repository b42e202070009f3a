/* The views that a query can ask for. Each adds its tables to a result. */
#pragma once

#include "analysis/groups.h"

bool report_add(Result *result, Analysis *analysis, const Query *query, GError **error);
bool overview_add(Result *result, Analysis *analysis, const Query *query, GError **error);
bool tree_add(Result *result, Analysis *analysis, const Query *query, GError **error);
bool annotate_add(Result *result, Analysis *analysis, const Query *query, GError **error);
bool layout_add(Result *result, Analysis *analysis, const Query *query, GError **error);

/* The overview's sections on `locks`, which are grouped by lock, and on time off the CPU. */
bool overview_add_locks(Result *result, Analysis *analysis, const Query *query, Groups *locks,
                        GError **error);

/* The lines that say what was recorded. */
void summary_add(Result *result, Analysis *analysis, const Query *query);

/* Says what share of the stacks is not whole, and how to record better ones. */
void stack_quality_add(Result *result, Analysis *analysis, bool as_warning);
