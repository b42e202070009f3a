/* Which events of different runs stand for the same thing. */
#pragma once

#include "compare/inputs.h"

typedef struct {
    GPtrArray *names;   /* that events are compared under */
    GPtrArray *digests; /* of the runs with profiles; empty if they have no event in common */
    bool differ;        /* unlike events had to be paired */
} Events;

/* Sets `matched` in the digests' events. The caller frees the arrays. */
Events match_events(Inputs *inputs, const Warnings *warnings);
