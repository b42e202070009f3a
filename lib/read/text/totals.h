/* The total behind a column of counts and percentages, which a table seldom prints. */
#pragma once

#include "read/text/words.h"

/* Starts as zeroes. */
typedef struct {
    double low; /* the totals that explain every row */
    double high;
    double best; /* the total by the most precise row alone */
    double best_error;
} Total;

void total_observe(Total *total, uint64_t count, Decimal percent);

/* Whether one total explains all that was observed. */
bool total_is_consistent(const Total *total);

/* How many samples the total has beyond those `shown`; none if rounding can explain them. */
uint64_t total_elided(const Total *total, uint64_t shown);

/* Rounds to the nearest count that there is. */
uint64_t count_nearest(double value);

/*
 * Makes rounded shares add up to `whole` where rounding alone keeps them from it. The difference
 * goes to the last rows, which are the smallest, and none moves as far as `rounding`, so that all
 * still print as they were written. Returns what is missing otherwise.
 */
uint64_t shares_fit_to_whole(uint64_t *shares, size_t count, uint64_t whole, uint64_t rounding);
