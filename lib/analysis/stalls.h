/* The stalls of a function, with what is known of each. */
#pragma once

#include "analysis/annotation.h"
#include "analysis/shares.h"
#include "blame/chain.h"

typedef struct {
    const Annotated *at;
    SourceLine line;    /* the program's own, where the instruction is from a library's header */
    const char *source; /* of that line; empty if unknown */
    const char *library_function; /* that the line calls, in that case; else NULL */
    InlineFrame inlined; /* what the function itself inlined there; no name if it is its own code */
    Chain chain;         /* the loads that give it its address */
    Shares *callers;     /* of the function, by this stall's blame */
} Stall;

/* Up to `most` that each take `least_percent` of the function or more: Stall, largest first. */
GArray *stalls_find(const Annotation *annotation, double least_percent, size_t most);
