/* From the tallies of runs to rows, under the names by which different builds meet. */
#pragma once

#include "analysis/call_tree.h"
#include "compare/builds.h"
#include "compare/rows.h"

/*
 * By the query's keys, or by `key` if that is stack or lock. The rows have figures, but no
 * intervals or verdicts yet.
 */
Block *block_of_tallies(const Builds *builds, const Scale *scale, const Point *point,
                        const char *event, const Key *key);

/* Adds the stack of a row that has one to a tree, and returns its innermost call. */
uint32_t row_call(const Builds *builds, const Row *row, CallTree *tree);
