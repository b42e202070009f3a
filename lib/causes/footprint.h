/* How much memory an instruction's samples range over, and in what order. */
#pragma once

#include "causes/uses.h"

/* The least that a core's second-level cache holds on any server. */
enum { CORE_CACHE_SIZE = 256 << 10 };

/* Shares are of the samples. */
typedef struct {
    double samples;

    /* Hot lines are the busiest that would fit in a core's cache, if they were seen twice. */
    double hot_share;
    uint64_t hot_bytes;
    uint64_t cold_bytes; /* an estimate, on the low side, of the pages of all the other lines */
    uint64_t extent;     /* the same for larger regions, which few samples can follow further */

    /* Few samples may show that they keep to a few pages before they show that of lines. */
    double repeated_page_share;
    uint64_t page_bytes; /* of the pages that were seen, by the thread that saw most */

    double busiest_share; /* of the one line that has the most */
    double ordered_share; /* that lie further on than the one before, either way; NaN if few */
} Footprint;

Footprint footprint_of(UseList uses);
