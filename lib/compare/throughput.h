/* Throughput by variant and point: medians, peaks and collapses. */
#pragma once

#include "compare/rows.h"

/* The throughputs of a variant's runs at a point. */
typedef struct {
    const double *values; /* rising, so that those which collapsed come first */
    size_t count;
    size_t collapsed;
    double collapse_line; /* which those are below */
    double usual;         /* the median of the others */
    const Row *peak;      /* where the variant's median is highest, in this point's case; or NULL */
} Spread;

typedef struct {
    Block *block; /* with a row for each point, or with none if no run says its throughput */
    Spread *spreads;
} Throughput;

Throughput compare_throughput(const Inputs *inputs);

static inline Spread *spread_at(const Throughput *throughput, size_t point, size_t variant)
{
    return &throughput->spreads[point * throughput->block->variants + variant];
}

static inline bool has_collapsed(const Throughput *throughput, const Run *run)
{
    return run->figures.score.throughput <
           spread_at(throughput, run->point->index, run->variant->index)->collapse_line;
}

/* The median at a variant's peak, or NaN. */
static inline double peak_throughput(const Throughput *throughput, size_t point, size_t variant)
{
    const Row *peak = spread_at(throughput, point, variant)->peak;
    return peak ? peak->contrasts[variant].other.centre : NAN;
}
