/*
 * --fail-if has three answers: a regression is confirmed, the runs were compared and show none, or
 * they cannot tell. Making a run worse may turn the first into the last, but never into the second.
 */
#pragma once

#include "compare/throughput.h"

typedef enum {
    GATE_PASSED,
    GATE_REGRESSION, /* of which the warnings name the first few */
    GATE_UNDECIDED,  /* for the reasons in the doubts */
} GateOutcome;

GateOutcome apply_gate(double percent, const Scale *scale, const Throughput *throughput,
                       const GPtrArray *blocks, const Warnings *warnings);
