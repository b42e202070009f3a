#include "compare/statistics.h"

#include "compare/distributions.h"

#include <math.h>
#include <stdlib.h>

#define INTERVAL_TAILS 0.05
#define NORMAL_QUANTILE 1.959963984540054
/* Of the verdicts, the share that may be false. */
#define FALSE_DISCOVERIES 0.05
/* A few rows, the locks among them, are far noisier than the rest: trust the rest only so far. */
#define MOST_PRIOR_FREEDOM 6.0
/* Runs that agree to the last digit still prove nothing finer than this. */
#define LEAST_VARIANCE 1e-10
/* An outlier is both this factor and this many median deviations away from the median. */
#define OUTLYING_FACTOR (4.0 / 3)
#define OUTLYING_DEVIATIONS 6

enum {
    FEWEST_RUNS_WITH_OUTLIER = 4,
    LIMITS_TRIED = 32,
    FEWEST_ROWS_FOR_PRIOR = 10,
    FEWEST_SAMPLES_FOR_PRIOR = 20, /* a run; with fewer, only sampling error shows */
};

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"unresolved", "unconfirmed", "lower", "higher"};
    return names[verdict];
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double middle_of(const double *sorted, size_t count)
{
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

double median(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, compare_values);
    return middle_of(values, count);
}

static double median_deviation(const double *sorted, size_t count)
{
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(sorted[i] - middle_of(sorted, count));
    return median(distances, count);
}

/* Sets the mean and the variance of the logarithms, with each held between two limits. */
static void set_moments(Side *side, double lowest, double highest)
{
    side->log_mean = side->log_variance = 0;
    for (size_t i = 0; i < side->runs; i++) {
        double value = CLAMP(side->logs[i], lowest, highest), distance = value - side->log_mean;
        side->log_mean += distance / (i + 1);
        side->log_variance += distance * (value - side->log_mean) / MAX(side->runs - 1, 1);
    }
}

Side side_of(const Observation *observations, size_t count, GPtrArray *owner)
{
    double *logs = g_new(double, count + 1);
    g_ptr_array_add(owner, logs);
    Side side = {.runs = count, .centre = count ? 0 : NAN, .logs = logs};
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, observations[i].value);
    for (size_t i = 0; i < count; i++) {
        const Observation *run = &observations[i];
        /* Half a sample makes the logarithm of a count finite, and nearly unbiased. */
        double least = fmax(run->grain, run->rounding) / 2;
        double value = run->value + least > 0 ? run->value + least : fmax(largest / 1000, 1e-30);
        logs[i] = log(value);
        side.sampling_variance += (run->grain / value + pow(run->rounding / value, 2)) / count;
        side.centre += run->value;
        side.grain += run->grain / count;
        side.bias += run->bias / count;
        side.is_bound |= run->is_bound;
    }
    side.centre /= MAX(count, 1);
    qsort(logs, count, sizeof *logs, compare_values);
    set_moments(&side, -INFINITY, INFINITY);
    return side;
}

/* The side without its outliers at one end. */
static Side trimmed(Side side, bool at_the_top)
{
    if (side.runs < FEWEST_RUNS_WITH_OUTLIER)
        return side;
    double middle = middle_of(side.logs, side.runs);
    double reach =
        fmax(log(OUTLYING_FACTOR), OUTLYING_DEVIATIONS * median_deviation(side.logs, side.runs));
    while (at_the_top ? side.logs[side.runs - 1] > middle + reach : side.logs[0] < middle - reach) {
        side.logs += !at_the_top;
        side.runs--;
    }
    set_moments(&side, -INFINITY, INFINITY);
    return side;
}

/* The variance of one run's logarithm, with each side weighing as it does in their difference. */
typedef struct {
    double observed;
    double sampling;
    double freedom;
} Noise;

static Noise noise_of(const Contrast *contrast)
{
    const Side *a = &contrast->base, *b = &contrast->other;
    double part = (double)b->runs / (a->runs + b->runs), rest = 1 - part;
    Noise noise = {.sampling = part * a->sampling_variance + rest * b->sampling_variance};
    if (contrast_has_repeats(contrast)) {
        noise.observed = part * a->log_variance + rest * b->log_variance;
        noise.freedom = 1 / (part * part / (a->runs - 1) + rest * rest / (b->runs - 1));
    } else {
        noise.observed = a->log_variance + b->log_variance; /* one of them is zero */
        noise.freedom = MAX(a->runs, b->runs) - 1;
    }
    return noise;
}

/* What the rows together lead one to expect of any one: sampling error, and `excess` more. */
typedef struct {
    double excess;
    double freedom;
} Prior;

static bool informs_prior(const Contrast *contrast, Noise noise)
{
    return contrast_has_repeats(contrast) && !contrast->base.is_bound &&
           !contrast->other.is_bound && noise.observed > 0 &&
           noise.sampling < 1.0 / FEWEST_SAMPLES_FOR_PRIOR;
}

/* The logarithm of observed over expected variance, less the bias that chance gives it. */
static double residual(const Noise *noise, double excess)
{
    double half = noise->freedom / 2;
    return log(noise->observed / (noise->sampling + excess)) - digamma(half) + log(half);
}

static double mean_residual(const GArray *noises, double excess)
{
    double sum = 0;
    for (size_t i = 0; i < noises->len; i++)
        sum += residual(&g_array_index(noises, Noise, i), excess);
    return sum / noises->len;
}

/* Smyth's method of moments (2004), with the expected variance following sampling error. */
static Prior fit_prior(const GArray *noises)
{
    if (noises->len < FEWEST_ROWS_FOR_PRIOR)
        return (Prior){0};
    double low = LEAST_VARIANCE, high = 100;
    while (high / low > 1.001)
        *(mean_residual(noises, sqrt(low * high)) > 0 ? &low : &high) = sqrt(low * high);
    double mean = mean_residual(noises, high), spread = 0;
    for (size_t i = 0; i < noises->len; i++) {
        const Noise *noise = &g_array_index(noises, Noise, i);
        spread += pow(residual(noise, high) - mean, 2) / (noises->len - 1) -
                  trigamma(noise->freedom / 2) / noises->len;
    }
    /* The more the rows differ among themselves, the less they say about each other. */
    Prior prior = {high, MOST_PRIOR_FREEDOM};
    while (prior.freedom > 0.1 && trigamma(prior.freedom / 2) < spread)
        prior.freedom *= 0.95;
    return prior;
}

/* Quantiles take long to find, so the rows of a table share them, by tenths of a degree. */
static double interval_quantile(GHashTable *known, double freedom)
{
    void *key = GUINT_TO_POINTER(lround(10 * freedom));
    double *quantile = g_hash_table_lookup(known, key);
    if (!quantile) {
        quantile = g_new(double, 1);
        *quantile = student_quantile(INTERVAL_TAILS, freedom);
        g_hash_table_insert(known, key, quantile);
    }
    return *quantile;
}

static double log_centre(const Side *side)
{
    return side->centre > 0 ? log(side->centre) : side->log_mean;
}

/* The variance of a mean, and the degrees of freedom that it is known with. */
typedef struct {
    double variance;
    double freedom;
} Uncertainty;

/* Of the mean of so many runs, with their variance drawn towards the prior. */
static Uncertainty moderated(Noise noise, Prior prior, double runs)
{
    double freedom = noise.freedom + prior.freedom;
    double variance =
        (noise.freedom * noise.observed + prior.freedom * (noise.sampling + prior.excess)) /
        freedom;
    return (Uncertainty){fmax(variance, fmax(noise.sampling, LEAST_VARIANCE)) / runs, freedom};
}

/*
 * Welch's: where one side is the noisier, it alone decides the error, and its runs alone say how
 * large that is. His formula is too hopeful about a side that has only two runs to go by.
 */
static Uncertainty uncertainty_of_difference(const Contrast *contrast, Prior prior)
{
    const Side *a = &contrast->base, *b = &contrast->other;
    if (!contrast_has_repeats(contrast))
        return moderated(noise_of(contrast), prior, 1 / (1.0 / a->runs + 1.0 / b->runs));
    prior.freedom /= 2;
    Uncertainty x =
        moderated((Noise){a->log_variance, a->sampling_variance, a->runs - 1}, prior, a->runs);
    Uncertainty y =
        moderated((Noise){b->log_variance, b->sampling_variance, b->runs - 1}, prior, b->runs);
    double sum = x.variance + y.variance, least = fmin(x.freedom, y.freedom);
    double welch = sum * sum / (pow(x.variance, 2) / x.freedom + pow(y.variance, 2) / y.freedom);
    return (Uncertainty){sum, least < 2 ? least : welch};
}

/* A t-test on logarithms. Without noise, their difference would lie from `low` to `high`. */
typedef struct {
    double low;
    double high;
    double error;
    double freedom;
    double t;
} Test;

/*
 * The test is of geometric means, but the figure that is shown is a mean or a median, and either
 * may be biased. So it takes whichever of these differences is smallest.
 */
static Test test_of(const Contrast *contrast, Prior prior)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    Uncertainty uncertainty = uncertainty_of_difference(contrast, prior);
    double geometric = other->log_mean - base->log_mean;
    double shown = log_centre(other) - log_centre(base), bias = other->bias - base->bias;
    Test test = {
        .low = fmin(geometric, shown) - fmax(bias, 0),
        .high = fmax(geometric, shown) - fmin(bias, 0),
        .error = sqrt(uncertainty.variance),
        .freedom = floor(10 * uncertainty.freedom + 1e-6) / 10,
    };
    test.t = (other->centre > base->centre   ? fmax(test.low, 0)
              : other->centre < base->centre ? fmin(test.high, 0)
                                             : 0) /
             test.error;
    return test;
}

/* An outlier that lies away from the other side speaks for a difference, not against it. */
static Contrast without_outliers(const Contrast *contrast)
{
    bool is_higher = contrast->other.centre > contrast->base.centre;
    return (Contrast){trimmed(contrast->base, !is_higher), trimmed(contrast->other, is_higher)};
}

/* Tries limits on how far from the baseline the other side's runs may lie. */
static double least_chance(Contrast contrast, Prior prior)
{
    Side *other = &contrast.other;
    bool is_higher = other->centre > contrast.base.centre;
    double first = other->logs[0], last = other->logs[other->runs - 1], least = 1;
    for (int i = 0; i < LIMITS_TRIED; i++) {
        /* The steps are finest beside the nearest run, where the variance changes most. */
        double step = (last - first) * pow((double)i / LIMITS_TRIED, 3);
        set_moments(other, is_higher ? -INFINITY : last - step,
                    is_higher ? first + step : INFINITY);
        Test test = test_of(&contrast, prior);
        if (fabs(test.t) > NORMAL_QUANTILE)
            least = fmin(least, student_tails(test.t, test.freedom));
    }
    return least;
}

static void estimate_from_runs(Contrast *contrast, Prior prior, GHashTable *quantiles)
{
    Test test = test_of(contrast, prior);
    double reach = interval_quantile(quantiles, test.freedom) * test.error;
    contrast->low = exp(test.low - reach);
    contrast->high = exp(test.high + reach);
    contrast->chance = student_tails(test.t, test.freedom);
    if (!contrast_has_repeats(contrast))
        return;
    Contrast core = without_outliers(contrast);
    test = test_of(&core, prior);
    if (core.base.runs + core.other.runs < contrast->base.runs + contrast->other.runs &&
        student_tails(test.t, test.freedom) < contrast->chance) {
        reach = interval_quantile(quantiles, test.freedom) * test.error;
        contrast->chance = student_tails(test.t, test.freedom);
        if (test.t > 0)
            contrast->low = fmax(contrast->low, exp(test.low - reach));
        else
            contrast->high = fmin(contrast->high, exp(test.high + reach));
    }
    core.other = contrast->other;
    contrast->least_chance = least_chance(core, prior);
}

/* Given their sum, two Poisson counts are binomial. The interval is Wilson's. */
static void estimate_from_samples(Contrast *contrast)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    double a = base->centre / base->grain, b = other->centre / other->grain;
    double scale = other->grain / base->grain, bias = other->bias - base->bias;
    double least = scale * exp(-fmax(bias, 0)), most = scale * exp(-fmin(bias, 0));
    double at_least = b > 0 ? beta_probability(1 / (1 + least), b, a + 1) : 1;
    double at_most = a > 0 ? beta_probability(1 - 1 / (1 + most), a, b + 1) : 1;
    contrast->chance = fmin(1, 2 * fmin(at_least, at_most));
    if (a + b == 0)
        return;
    double z = NORMAL_QUANTILE, shift = z * z / 2, reach = z * sqrt(a * b / (a + b) + shift / 2);
    contrast->low = least * (b + shift - reach) / (a + shift + reach);
    contrast->high = most * (b + shift + reach) / (a + shift - reach);
}

/* A side that is zero or only bounded leaves one end of the interval open. */
static void allow_for_absence(Contrast *contrast)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    const Side *higher = other->centre > base->centre ? other : base;
    if (higher->is_bound)
        contrast->chance = contrast->least_chance = 1;
    if (other->is_bound || other->centre == 0)
        contrast->low = isnan(contrast->low) ? NAN : 0;
    if (base->is_bound)
        contrast->high = NAN;
    if (base->centre == 0 || (base->is_bound && other->is_bound))
        contrast->low = contrast->high = NAN;
    if (base->centre > 0 && !base->is_bound && !other->is_bound)
        contrast->ratio = other->centre / base->centre;
}

static void estimate(Contrast *contrast, Prior prior, GHashTable *quantiles)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    contrast->ratio = contrast->low = contrast->high = NAN;
    contrast->chance = contrast->least_chance = NAN;
    if (!base->runs || !other->runs)
        return;
    if (base->runs + other->runs > 2)
        estimate_from_runs(contrast, prior, quantiles);
    else if (base->grain > 0 && other->grain > 0)
        estimate_from_samples(contrast);
    allow_for_absence(contrast);
}

void contrasts_estimate(const GPtrArray *contrasts)
{
    g_autoptr(GArray) noises = g_array_new(FALSE, FALSE, sizeof(Noise));
    for (size_t i = 0; i < contrasts->len; i++) {
        const Contrast *contrast = contrasts->pdata[i];
        Noise noise = contrast_has_repeats(contrast) ? noise_of(contrast) : (Noise){0};
        if (informs_prior(contrast, noise))
            g_array_append_val(noises, noise);
    }
    Prior prior = fit_prior(noises);
    g_autoptr(GHashTable) quantiles = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < contrasts->len; i++)
        estimate(contrasts->pdata[i], prior, quantiles);
}

typedef struct {
    Contrast *contrast;
    double chance;
    double weighted;
} Candidate;

static int compare_candidates(const void *left, const void *right)
{
    return compare_values(&((const Candidate *)left)->weighted,
                          &((const Candidate *)right)->weighted);
}

/*
 * The contrasts that pass Benjamini and Hochberg's procedure, with Genovese, Roeder and Wasserman's
 * weights.
 */
static GPtrArray *discoveries(const GPtrArray *contrasts, bool with_repeats, bool by_least_chance)
{
    g_autoptr(GArray) tested = g_array_new(FALSE, FALSE, sizeof(Candidate));
    double total = 0;
    for (size_t i = 0; i < contrasts->len; i++) {
        Contrast *contrast = contrasts->pdata[i];
        double chance = fmin(contrast->chance, by_least_chance ? contrast->least_chance : NAN);
        if (contrast_has_repeats(contrast) == with_repeats && !isnan(chance) &&
            contrast->weight > 0) {
            g_array_append_vals(tested, &(Candidate){contrast, chance, chance / contrast->weight},
                                1);
            total += contrast->weight;
        }
    }
    g_array_sort(tested, compare_candidates);
    const Candidate *ranked = (const Candidate *)(void *)tested->data;
    size_t passed = tested->len;
    while (passed && ranked[passed - 1].weighted * total > passed * FALSE_DISCOVERIES)
        passed--;
    GPtrArray *found = g_ptr_array_new();
    /* A heavy row can pass with a high chance, but no verdict may contradict its interval. */
    for (size_t i = 0; i < passed; i++)
        if (ranked[i].chance < INTERVAL_TAILS)
            g_ptr_array_add(found, ranked[i].contrast);
    return found;
}

void contrasts_decide(const GPtrArray *contrasts)
{
    /* Apart, or the many differences of a single pair would make way for false verdicts. */
    g_autoptr(GPtrArray) confirmed = discoveries(contrasts, true, false);
    g_autoptr(GPtrArray) unconfirmed = discoveries(contrasts, false, false);
    g_autoptr(GPtrArray) suspects = discoveries(contrasts, true, true);
    for (size_t i = 0; i < confirmed->len; i++) {
        Contrast *contrast = confirmed->pdata[i];
        contrast->verdict =
            contrast->other.centre > contrast->base.centre ? VERDICT_HIGHER : VERDICT_LOWER;
    }
    for (size_t i = 0; i < unconfirmed->len; i++)
        ((Contrast *)unconfirmed->pdata[i])->verdict = VERDICT_UNCONFIRMED;
    for (size_t i = 0; i < suspects->len; i++)
        ((Contrast *)suspects->pdata[i])->is_suspect = true;
}

double collapse_line(double *throughputs, size_t count)
{
    if (count < 2)
        return 0;
    double middle = median(throughputs, count);
    double outlying = fmin(middle / OUTLYING_FACTOR,
                           middle - OUTLYING_DEVIATIONS * median_deviation(throughputs, count));
    /* Where most runs collapse, the median goes with them, but the best run does not. */
    return fmax(outlying, throughputs[count - 1] / 2);
}
