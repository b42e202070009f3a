/*
 * On a large machine nearly every sample differs from all others in its thread, CPU or time. A pack
 * must keep those three, but making it needs none of them. So a profile that is only to be packed
 * sets them aside once it has many counts, at about eight bytes each. From then on a count without
 * data is only the sum of its details.
 */
#pragma once

#include "profile/profile.h"

enum { MOST_DETAILED_COUNTS = 1 << 20 };

/* Whether a count is of the kind that has details, in a profile that has any. */
static inline bool count_has_details(const SampleKey *key)
{
    return !key->access && !key->level;
}

Details *details_new(void);
void details_free(Details *details);

/* Of up to COUNT_BATCH, it sets aside those that have details, and gives them their sums' keys. */
void details_add(Details *details, Count *counts, size_t size);

/* Nothing can be added afterwards. `ids` has the new id of each location. */
void details_renumber_locations(Details *details, const LocationId *ids);

uint32_t details_part_count(const Details *details);

/* Replaces what `counts` holds with the Counts of one part. Two parts may have the same key. */
void details_read_part(const Details *details, uint32_t part, GArray *counts);
