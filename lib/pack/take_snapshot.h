/* Asking an image everything that a pack may later be asked. */
#pragma once

#include "image/images.h"

/* Each is an array of uint64_t, in any order and with repeats. */
typedef struct {
    GArray *positions; /* of the profile's locations; of a return address, that of its call too */
    GArray *returns;   /* the rest are link-time addresses */
    GArray *sampled;   /* of instructions that have samples or blame */
    GArray *data;
} Interest;

/*
 * The code is that of every function which the image has decoded, so the analyses come first.
 * NULL if the image has nothing to tell.
 */
Snapshot *take_snapshot(Images *images, ModuleId module, const Interest *interest,
                        bool with_source);
