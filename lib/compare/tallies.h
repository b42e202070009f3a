/* From the tallies of runs to rows, under the names by which different builds meet. */
#pragma once

#include "compare/builds.h"
#include "compare/rows.h"

/* By the query's keys, or by stack. The rows have figures, but no intervals or verdicts yet. */
Block *block_of_tallies(const Builds *builds, const Scale *scale, const Point *point,
                        const char *event, bool by_stack);
