/* What to compare, and how. */
#pragma once

#include "analysis/query.h"
#include "read/read.h"
#include "runs/outcomes.h"

typedef enum {
    PER_DEFAULT, /* per transaction if every run allows it, else as a share */
    PER_SHARE,
    PER_TRANSACTION,
    PER_SECOND,
} Per;

typedef struct {
    bool is_set;
    double percent;
} Threshold;

typedef struct {
    Per per;
    char *baseline; /* a variant's name, or NULL for the first */
    char **at;      /* PARAMETER=VALUE */
    char **aliases; /* OLD=NEW */
    char **groups;  /* NAME=PATTERN */
    char *annotate; /* the function to align, or NULL */
    Threshold fail_if;
    ScorePatterns patterns;
} DiffOptions;

extern const Option diff_options[];

typedef struct {
    const char *const *variants; /* as on the command line */
    size_t count;
    const DiffOptions *options;
    const Query *query;
    const ReadRequest *reading; /* but for `keep`, which follows from the rest */
    bool with_stacks;           /* whole stacks will be compared too, beside the query's keys */
} DiffRequest;
