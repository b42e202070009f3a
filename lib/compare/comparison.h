/* The numbers of a diff. Each member is what one step makes of those before it. */
#pragma once

#include "compare/gate.h"
#include "compare/instructions.h"
#include "compare/tallies.h"

typedef struct {
    Warnings warnings;
    Inputs inputs;
    Throughput throughput;
    Builds builds;
    Events events;
    Scale scale;
    GPtrArray *blocks; /* at each point, that of whole runs and then each event's, ranked */
    GPtrArray *locks;  /* the same by lock, where no keys were asked for and the runs show locks */
    GateOutcome gate;
    GPtrArray *alignments; /* of the function to annotate, or NULL */
} Comparison;

/* What the request points to must outlive the comparison. */
Comparison *comparison_new(const DiffRequest *request, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
