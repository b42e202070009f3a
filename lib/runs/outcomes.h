/* Results in the output of pgbench, HammerDB, sysbench, db_bench or lockbench, or by a pattern. */
#pragma once

#include "runs/output.h"

#include <math.h>
#include <stdbool.h>

/* What one run of a benchmark achieved. Anything unknown is NaN. */
typedef struct {
    double throughput; /* transactions a second */
    double transactions;
    double seconds;
    double clients;
    bool is_aborted; /* it did not run to its end, so the figures mean nothing */
} Score;

#define NO_SCORE ((Score){NAN, NAN, NAN, NAN})

static inline bool score_has_result(const Score *score)
{
    return !isnan(score->throughput) || !isnan(score->transactions);
}

/* The user's regular expressions, whose first group is the number. Either may be NULL. */
typedef struct {
    char *count;
    char *throughput;
} ScorePatterns;

/* As the `parse` of an Option. */
bool score_pattern_check(const char *pattern, void *unused, GError **error);

/* A score, and where in the text it stands. */
typedef struct {
    Score score;
    size_t line;        /* the index of the first that has one of its figures */
    char *label;        /* what stands before "tps =" on its line; may be empty */
    const char *figure; /* the rest of that line, or "" */
    char *workload;     /* what the benchmark says that it ran; may be empty */
} Outcome;

/* Every result in the text, as an array of Outcome. `patterns` may be NULL. */
GArray *output_outcomes(const Output *output, const ScorePatterns *patterns);

/* Whether the benchmarks that are known here print such lines. It is asked without indentation. */
bool is_benchmark_line(const char *line);
