/*
 * Is a difference more than noise? The run is the unit of evidence, since runs of one build differ
 * by much more than their sampling error. docs/diff.md gives the method.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One run's figure for one row. */
typedef struct {
    double value;
    double grain;    /* what one independent sample adds to it, or zero if it was not sampled */
    double rounding; /* the step to which the input rounds it, or zero */
    bool is_bound;   /* the input left it out for being below `value` */
    /* The logarithm of a factor that it may be off by, as a profile that is 2% too long is. */
    double bias;
} Observation;

/* The runs of one variant, summed up. */
typedef struct {
    size_t runs;
    double centre; /* the figure that is shown: the mean, unless the caller puts another */
    bool is_bound;
    const double *logs; /* of the runs' figures, rising */
    double log_mean;
    double log_variance;      /* between runs; zero for one run */
    double sampling_variance; /* what counting or rounding alone would make that */
    double grain;             /* the mean */
    double bias;              /* the mean */
    unsigned locks;           /* the most that one run has in the row, for the caller to fill in */
} Side;

/* `owner` gets the memory that the side points to, and must g_free() it. */
Side side_of(const Observation *observations, size_t count, GPtrArray *owner);

typedef enum {
    VERDICT_UNRESOLVED,
    VERDICT_UNCONFIRMED, /* beyond sampling error, but without repeats it may be noise */
    VERDICT_LOWER,
    VERDICT_HIGHER,
} Verdict;

const char *verdict_name(Verdict verdict);

static inline bool verdict_is_confirmed(Verdict verdict)
{
    return verdict >= VERDICT_LOWER;
}

typedef struct {
    Side base;
    Side other;
    double weight; /* how much the row matters, which must not depend on which side is higher */
    /* What the functions below find. Ratios are of other to base, or NaN if unknown. */
    double ratio;
    double low;
    double high;
    double chance; /* of so large a difference from noise alone; NaN if there is no telling */
    Verdict verdict;
    /*
     * A run that lies further out widens the interval, and so can take a verdict away. These are
     * the least chance, and whether there is a verdict, if the other side's runs were less far out.
     */
    double least_chance;
    bool is_suspect;
} Contrast;

static inline bool contrast_has_repeats(const Contrast *contrast)
{
    return contrast->base.runs > 1 && contrast->other.runs > 1;
}

/*
 * Lets rows that were measured alike, in the same runs, share what they show of the noise. Then
 * gives each its interval and chance. `contrasts` holds pointers.
 */
void contrasts_estimate(const GPtrArray *contrasts);

/* Gives the verdicts of all the rows that will be read together, corrected for their number. */
void contrasts_decide(const GPtrArray *contrasts);

double median(double *values, size_t count);

/* Runs with less throughput than this have collapsed. It sorts the values, as median() does. */
double collapse_line(double *throughputs, size_t count);
