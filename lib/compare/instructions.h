/* One function's instructions in two builds, aligned, with their blamed costs side by side. */
#pragma once

#include "compare/code.h"

typedef struct {
    Step base; /* one of the two may have no instruction */
    Step other;
    Contrast contrast;
} AlignedRow;

/* A variant against the baseline, for the event and point of a block. */
typedef struct {
    const char *function;
    const Block *block;
    size_t variant;
    double totals[2];   /* the baseline's and the variant's */
    size_t unpaired[2]; /* how many instructions only that side has */
    size_t count;
    AlignedRow rows[];
} Alignment;

/* An Alignment for each variant but the baseline, and each of `blocks` that is of an event. */
GPtrArray *align_function(const char *name, const Builds *builds, const Scale *scale,
                          const GPtrArray *blocks, const Warnings *warnings, GError **error);
