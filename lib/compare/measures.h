/* Rows that speak of whole runs: throughput, each event's total, and counters. */
#pragma once

#include "compare/rows.h"

/* Copies `throughput`, if there is one. The other rows' contrasts join `family`, undecided. */
Block *block_of_measures(const Scale *scale, const Point *point, const Row *throughput,
                         GPtrArray *family);
