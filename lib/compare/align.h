/* Setting two sequences side by side so that as many equal items as possible meet. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { UNPAIRED = -1 };

/* Indexes into the two sequences. Both are set only for equal items. */
typedef struct {
    int32_t left;
    int32_t right;
} Pairing;

/*
 * An array of Pairing that has each item once and in order. It takes time in proportion to the
 * length times the number of differences; past two thousand of those, it may miss some pairs.
 */
GArray *align(const uint32_t *left, int32_t left_count, const uint32_t *right, int32_t right_count);
