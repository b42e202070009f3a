/* How far a profile's stacks can be trusted. */
#pragma once

#include "analysis/analysis.h"

/* Percentages of all samples. */
typedef struct {
    double broken;
    double cut_short;
} StackQuality;

StackQuality stack_quality(Analysis *analysis, const Filters *filters);
