/* All that a benchmark's output says of one run, and whether a profile is of that same time. */
#pragma once

#include "profile/profile.h"
#include "runs/counters.h"
#include "runs/outcomes.h"

typedef struct {
    Score score;      /* the last, since any before it are a warm-up */
    size_t results;   /* how many there were */
    GArray *counters; /* Counter, or NULL */
    char *workload;   /* as in Outcome; NULL if unknown */
    bool has_output;
    bool is_excerpt; /* the profile is not of one whole run, so no output speaks for it */
} RunFigures;

#define NO_FIGURES ((RunFigures){NO_SCORE})

void figures_clear(RunFigures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunFigures, figures_clear)

/* Puts `from` in the place of `to`, and leaves it empty. */
void figures_move(RunFigures *to, RunFigures *from);

/* `patterns` may be NULL. */
RunFigures figures_of_output(const Output *output, const ScorePatterns *patterns);

static inline bool figures_have_result(const RunFigures *figures)
{
    return score_has_result(&figures->score) || (figures->counters && figures->counters->len);
}

/*
 * Turns the figures of the text beside a profile, or NO_FIGURES, into those that hold for it. A
 * pack may bring its own, and an excerpt has none.
 */
void figures_adapt(RunFigures *figures, const Origin *origin, const ScorePatterns *patterns);

/* The figures and nothing else of the output, for a pack's `run_output`. NULL if there are none. */
char *figures_text(const RunFigures *figures);

typedef enum {
    COVERS_RUN, /* as far as can be told */
    COVERS_PART,
    COVERS_MORE,
} Coverage;

/* What a measurement of so many seconds is of. Zero or NaN stands for an unknown length. */
Coverage figures_coverage(const RunFigures *figures, double seconds);
