/* The functions that a query names, for questions about their code. */
#pragma once

#include "analysis/selection.h"

bool query_wants_function(const Query *query, const char *name);

/*
 * Keeps the samples of the modules that have such a function, since blame never leaves a module.
 * Fails, with near matches, if one of the names has no samples.
 */
bool selection_narrow_to_functions(Selection *selection, const Query *query, GError **error);
