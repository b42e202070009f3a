/*
 * An experiment: variants, the points of the parameters that they ran at, and their runs. A run
 * finished, and is there once. Whatever else was given is an omission, which the user is told of.
 */
#pragma once

#include "base/diagnostics.h"
#include "base/file_set.h"
#include "base/string_pool.h"
#include "runs/figures.h"

typedef struct {
    const char *name;
    size_t index; /* the baseline's is zero */
} Variant;

/* Where there are no parameters, there is one point without values. */
typedef struct {
    char **values; /* one for each parameter */
    double order;
    size_t index;
    bool is_left_out; /* the user picked other points */
} Point;

typedef enum {
    PROFILE_REQUIRED, /* the user named it */
    PROFILE_EXPECTED, /* it was in a directory: if it cannot be read, the rest go on */
    PROFILE_POSSIBLE, /* a benchmark's output, which may hold a profile as well */
} ProfileNeed;

typedef struct {
    Variant *variant;
    Point *point;
    const char *name;
    const char *profile; /* the path to read, or NULL */
    unsigned table;      /* which of the profile's, as in ReadOptions; or zero */
    const char *window;  /* of its time, as for --time; or NULL */
    ProfileNeed need;
    RunFigures figures;
    const char *setting; /* what the text says that sets it apart, such as its machine; or "" */
    bool is_left_out;    /* it is about to be removed */
    size_t index;        /* among all the runs that were ever added */
} Run;

typedef enum {
    OMISSION_HARMLESS = 0,     /* a second copy of a run, or something that is no run */
    OMISSION_FAILURE = 1 << 0, /* the comparison might have come out otherwise with it */
    OMISSION_UNREAD = 1 << 1,  /* it is input that could not be read */
} OmissionKind;

typedef struct {
    OmissionKind kind;
    const char *text;   /* what was left out, and why */
    const Point *point; /* of a sweep, or NULL */
} Omission;

typedef struct {
    const ScorePatterns *patterns;
    FileSet *inputs; /* gets the texts that are read; or NULL */
    Diagnostics *diagnostics;
    StringPool *strings;
    GPtrArray *parameters; /* names */
    GPtrArray *variants;
    GPtrArray *points;
    GPtrArray *runs;
    GHashTable *variants_by_name;
    GHashTable *points_by_values;
    GPtrArray *cells; /* for each point and variant, its runs */
    GArray *omissions;
    size_t runs_added;
    bool has_cases; /* in its first parameter */
    bool is_sweep;
    size_t missing_runs; /* that a sweep has yet to do */
    int pasted_fd;       /* a copy of a mail from a pipe, which its runs read; or -1 */
} Experiment;

/* The arguments must outlive it. */
Experiment *experiment_new(const ScorePatterns *patterns, FileSet *inputs,
                           Diagnostics *diagnostics);
void experiment_free(Experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

/* These find what is already there, or add it. Points are shown by rising `order`. */
Variant *experiment_variant(Experiment *experiment, const char *name);
Point *experiment_point(Experiment *experiment, const char *const *values, double order);

/* A NULL point is the one without values. */
Run *experiment_add_run(Experiment *experiment, Variant *variant, Point *point, const char *name);

void experiment_omit(Experiment *experiment, OmissionKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The run stays until experiment_prune(), so that callers can go on through the list. */
void experiment_leave_out(Experiment *experiment, Run *run, OmissionKind kind, const char *cause);

/* Leaves out the runs whose outputs have no result, where it shows that they should have one. */
void experiment_require_results(Experiment *experiment);

/* Removes the runs that were left out or aborted. */
void experiment_prune(Experiment *experiment);

/* How many omissions are failures. */
size_t experiment_failures(const Experiment *experiment);

/* Makes the client count a parameter, if there is no other and every run says what it was. */
void experiment_split_by_clients(Experiment *experiment);

/* Makes `case` the first parameter, if runs differ in their settings or their workloads. */
void experiment_split_by_case(Experiment *experiment);

/* Whether some variant ran at more than one client count. */
bool experiment_varies_clients(const Experiment *experiment);

bool experiment_set_baseline(Experiment *experiment, const char *name, GError **error);

/* Leaves out the points that do not fit `settings`, which are NAME=VALUE. */
bool experiment_pick_points(Experiment *experiment, char *const *settings, GError **error);

/* Puts points and runs in order, once all have been added. */
void experiment_arrange(Experiment *experiment);

static inline Variant *variant_at(const Experiment *experiment, size_t index)
{
    return g_ptr_array_index(experiment->variants, index);
}

static inline Point *point_at(const Experiment *experiment, size_t index)
{
    return g_ptr_array_index(experiment->points, index);
}

static inline Run *run_at(const GPtrArray *runs, size_t index)
{
    return g_ptr_array_index(runs, index);
}

/* The runs of a variant at a point, in an experiment that has been arranged. */
static inline const GPtrArray *experiment_runs(const Experiment *experiment, size_t point,
                                               size_t variant)
{
    return g_ptr_array_index(experiment->cells, point * experiment->variants->len + variant);
}

/* "NAME at clients=8, scale=100", or without parameters "NAME". It lasts with the experiment. */
const char *name_at_point(const Experiment *experiment, const char *name, const Point *point);
