/*
 * A table of the heaviest stalls need not blame the samples of a function that has too few to reach
 * it. In a large program that is most of the work.
 */
#pragma once

#include "analysis/groups.h"

/* The groups by `stall`. Only the first `count` are sure to be there, and whole. */
Groups *top_stalls(Analysis *analysis, const Query *query, size_t count, GError **error);

/*
 * The raw groups by image, symbol and stall. Only those within the first `count` of `functions`,
 * which are by image and symbol, are sure to be there.
 */
Groups *stalls_of_top_functions(Analysis *analysis, const Query *query, const Groups *functions,
                                size_t count, GError **error);
