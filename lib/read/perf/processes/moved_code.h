/*
 * Code that a process copied to huge pages. The copy takes the place of the file's mapping, so the
 * recording shows anonymous memory, and only its place tells whose code it is.
 */
#pragma once

#include "read/perf/processes/mappings.h"
#include "read/perf/processes/spaces.h"

typedef struct {
    Profile *profile;
    GArray *mappings; /* which the extents refer to; more may be added */
    Spaces *spaces;
} AddressSpaces;

/*
 * `space` with one of the mappings laid over it, but for the parts that are copies of a file's
 * code. `is_listed` if perf found the mapping in /proc, and so never saw what was there before.
 */
SpaceId map_keeping_moved_code(const AddressSpaces *all, SpaceId space, uint32_t mapping,
                               bool is_listed);
