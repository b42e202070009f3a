/* Choosing what to call one access: a member, a member through a cast, or a variable. */
#pragma once

#include "fields/merged.h"
#include "fields/naming.h"

typedef struct {
    Namer *namer;
    Catalog *catalog;
    CastLines *cast_lines;
    Image *image;
    const Trace *trace;
} Describer;

/* One block, to be freed; or NULL. */
Field *describe_access(const Describer *describer, uint32_t index);
