/* Searching arrays whose items start with a 64-bit address, and are sorted by it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
} AddressRange;

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

/* Stable, and quick if the items are in order already. */
void sort_by_address(GArray *items);

/* The index of the first item at `address` or above; the length if there is none. */
guint first_from_address(GArray *items, uint64_t address);

/* The same, but quick if the answer is close to `near`, which it then becomes. */
guint first_from_address_near(GArray *items, uint64_t address, guint *near);

/* The last item at `address` or below, or NULL. */
void *last_up_to_address(GArray *items, uint64_t address);

/* For items that start with a AddressRange: the last to start at `address` or below, if it holds
 * it. */
void *range_holding(GArray *items, uint64_t address);
