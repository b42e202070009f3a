/* An image that answers from a pack's snapshot. */
#pragma once

#include "image/backing.h"

/* The snapshot must outlive the backing. */
Backing *packed_backing_new(const Snapshot *snapshot);

/* Turns a position into a link-time address. */
bool packed_backing_address(Backing *backing, uint64_t position, uint64_t *address);

/* In order of address. NULL for an image that is backed in another way. */
GArray *image_facts(const Image *image, FactKind kind);

/* The last that starts at that very address, or NULL. */
const Fact *fact_at(GArray *facts, uint64_t address);

/* The list of facts at an address. Of several, from packs that were added up, the last. */
const Fact *fact_list_at(GArray *facts, uint64_t address, size_t *count);
