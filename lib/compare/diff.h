/* Comparing variants, each with any number of runs. */
#pragma once

#include "read/read.h"
#include "runs/outcomes.h"
#include "table/result.h"
#include "view/view.h"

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

/* `variants` are as on the command line. What to keep is worked out here, whatever `reading` says.
 */
Result *diff_variants(const char *const *variants, size_t count, const DiffOptions *options,
                      const View *view, const ReadRequest *reading, GError **error);
