/* An image that answers from what the input itself says: a pack's snapshot, or a listing. */
#pragma once

#include "image/backing.h"
#include "image/snapshot/facts.h"

/* The module must have a snapshot, and outlive the backing. */
Backing *snapshot_backing_new(const Module *module, const Origin *origin);

/* In order of address. NULL for an image that is backed in another way. */
GArray *image_facts(const Image *image, FactKind kind);
