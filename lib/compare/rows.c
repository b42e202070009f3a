/* From the tallies of runs to rows with a figure for each variant. */
#include "compare/comparison.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

/* Text that gives only percentages mostly gives two decimals. */
#define SHARE_ROUNDING 0.01

static double run_seconds(const Comparison *comparison, const Run *run)
{
    uint64_t duration = digest_of(comparison, run)->origin.duration;
    return duration ? duration / 1e9 : run->figures.score.seconds;
}

static Coverage run_coverage(const Comparison *comparison, const Run *run)
{
    return figures_coverage(&run->figures, digest_of(comparison, run)->origin.duration / 1e9);
}

/* That part of a run went at the pace of the whole is a guess, which the user must ask for. */
double run_transactions(const Comparison *comparison, const Run *run)
{
    const Score *score = &run->figures.score;
    Coverage coverage = run_coverage(comparison, run);
    if (coverage == COVERS_MORE ||
        (coverage == COVERS_PART && comparison->options->per != PER_TRANSACTION))
        return NAN;
    if (coverage == COVERS_RUN && !isnan(score->transactions))
        return score->transactions;
    return score->throughput * run_seconds(comparison, run);
}

double coverage_bias(const Run *run, double seconds)
{
    const Score *score = &run->figures.score;
    bool is_counted =
        figures_coverage(&run->figures, seconds) == COVERS_RUN && score->transactions > 0;
    return is_counted && seconds > 0 && score->seconds > 0 ? log(seconds / score->seconds) : 0;
}

static const char *coverage_text(const Comparison *comparison, const Run *run)
{
    double seconds = run->figures.score.seconds;
    if (isnan(seconds))
        return "may cover several results of its benchmark";
    return string_pool_printf(comparison->strings, "covers %s s, but its benchmark ran for %s s",
                              text_decimal(run_seconds(comparison, run), 1).text,
                              text_decimal(seconds, 1).text);
}

static const char *why_no_count(const Comparison *comparison, const Run *run)
{
    if (run->figures.is_excerpt)
        return "is not one whole run, so its transactions are unknown";
    if (run_coverage(comparison, run) == COVERS_RUN)
        return "has no transaction count; put the benchmark's output in a .txt file with the "
               "same stem, or give --count-pattern";
    return string_pool_printf(comparison->strings, "%s; %s", coverage_text(comparison, run),
                              run_coverage(comparison, run) == COVERS_PART
                                  ? "if the load was steady, --per txn counts by its throughput"
                                  : "record only the benchmark, or cut to it with --time");
}

/* Why the runs cannot be compared in that way, or NULL if they can. */
static const char *obstacle(const Comparison *comparison, Per per)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        const Digest *digest = digest_of(comparison, run);
        const char *lack = NULL;
        for (size_t event = 0; event < digest->events->len; event++)
            if (digest_event_at(digest, event)->event.shares_only)
                lack = "gives only percentages";
        if (per == PER_TRANSACTION && !(run_transactions(comparison, run) > 0))
            lack = why_no_count(comparison, run);
        if (per == PER_SECOND && !(run_seconds(comparison, run) > 0))
            lack = "does not say how long it ran";
        if (lack)
            return string_pool_printf(comparison->strings, "%s %s", run->name, lack);
    }
    return NULL;
}

static void note_inferred_counts(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->profiled->len; i++) {
        const Run *run = run_at(comparison->profiled, i);
        if (run_coverage(comparison, run) == COVERS_PART) {
            warn(comparison, "%s %s; such a run's count is inferred from its throughput", run->name,
                 coverage_text(comparison, run));
            return;
        }
    }
}

bool choose_per(Comparison *comparison, GError **error)
{
    Per asked = comparison->options->per, per = asked ? asked : PER_TRANSACTION;
    const char *cause = per == PER_SHARE ? NULL : obstacle(comparison, per);
    if (cause && asked)
        return failure(error, "--per %s: %s", per == PER_SECOND ? "second" : "txn", cause);
    bool has_results = false;
    for (size_t i = 0; i < comparison->profiled->len; i++)
        has_results |= score_has_result(&run_at(comparison->profiled, i)->figures.score);
    if (cause && has_results)
        warn_and_doubt(comparison, "shares are compared, since %s", cause);
    comparison->per = !asked && (cause || comparison->events_differ) ? PER_SHARE : per;
    if (comparison->per == PER_TRANSACTION)
        note_inferred_counts(comparison);
    if (comparison->events_differ && comparison->per != PER_SHARE)
        return failure(error, "--per: the variants count different events, so only their shares "
                              "can be compared");
    return true;
}

const char *event_unit(const Comparison *comparison, const char *event)
{
    if (comparison->per == PER_SHARE)
        return "%";
    const EventTotal *total = NULL;
    for (size_t i = 0; !total; i++)
        total = digest_event(digest_of(comparison, run_at(comparison->profiled, i)), event);
    const char *what = total->event.in_nanoseconds       ? "ns"
                       : total->period == total->samples ? "samples"
                                                         : "events";
    return string_pool_printf(comparison->strings, "%s/%s", what,
                              comparison->per == PER_SECOND ? "s" : "txn");
}

Observation observe(const Comparison *comparison, const Run *run, const EventTotal *event,
                    double samples, double period)
{
    double divisor = comparison->per == PER_SHARE    ? event->period / 100
                     : comparison->per == PER_SECOND ? run_seconds(comparison, run)
                                                     : run_transactions(comparison, run);
    Observation observation = {.value = period / divisor};
    if (period == 0 && event->cutoff > 0)
        observation = (Observation){.value = event->cutoff / divisor, .is_bound = true};
    if (comparison->per == PER_TRANSACTION)
        observation.bias = coverage_bias(run, digest_of(comparison, run)->origin.duration / 1e9);
    if (event->event.shares_only || event->samples == 0) {
        observation.rounding = SHARE_ROUNDING;
        return observation;
    }
    observation.grain =
        (samples >= 1 ? period / samples : event->period / event->samples) / divisor;
    /* Sleeps differ in length, which about doubles the variance of their sum. */
    if (event->event.kind == EVENT_WAIT)
        observation.grain *= 2;
    /* A share is binomial, and so varies less than a count. */
    if (comparison->per == PER_SHARE)
        observation.grain *= fmax(1 - observation.value / 100, 0.1);
    return observation;
}

Row *row_new(const Comparison *comparison, RowKind kind, const Point *point)
{
    Row *row = g_malloc0(sizeof(Row) + variant_count(comparison) * sizeof(Contrast));
    row->kind = kind;
    row->point = point;
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        row->contrasts[variant] =
            (Contrast){.weight = 1, .ratio = NAN, .low = NAN, .high = NAN, .chance = NAN};
    return row;
}

void row_set_side(const Comparison *comparison, Row *row, size_t variant, Side side)
{
    row->contrasts[variant].other = side;
    for (size_t i = 0; variant == 0 && i < variant_count(comparison); i++)
        row->contrasts[i].base = side;
}

Block *block_new(const Point *point, const char *event, const char *unit)
{
    Block *block = g_new(Block, 1);
    *block = (Block){point, event, unit, g_ptr_array_new_with_free_func(g_free)};
    return block;
}

void block_free(Block *block)
{
    if (block)
        g_ptr_array_unref(block->rows);
    g_free(block);
}

typedef struct {
    double samples;
    double period;
    unsigned locks;
} Entry;

/* A row's entries, one for each run at the point, follow it. */
typedef struct {
    const char *values[MOST_KEYS];
    const char *image;
    bool spans_images;
    double heaviest;
    Entry entries[];
} Line;

typedef struct {
    const Comparison *comparison;
    const char *event;
    bool by_stack;
    GPtrArray *runs; /* those with the event, variant after variant */
    Interner lines;
} Matrix;

static void add_tallies(Matrix *matrix, size_t column)
{
    const Comparison *comparison = matrix->comparison;
    const Run *run = run_at(matrix->runs, column);
    const Digest *digest = digest_of(comparison, run);
    const GArray *tallies = matrix->by_stack ? digest->stacks : digest->tallies;
    for (size_t i = 0; i < tallies->len; i++) {
        const Tally *tally = &g_array_index(tallies, Tally, i);
        if (digest_event_at(digest, tally->event)->matched != matrix->event || tally->period <= 0)
            continue;
        const char *values[MOST_KEYS] = {0};
        for (size_t key = 0; key < MOST_KEYS && tally->values[key]; key++)
            values[key] = matched_value(comparison, run, tally,
                                        matrix->by_stack ? "stack" : comparison->keys[key].name,
                                        tally->values[key]);
        Line *line = interner_get(&matrix->lines, values, sizeof values);
        line->entries[column].samples += tally->samples;
        line->entries[column].period += tally->period;
        line->entries[column].locks = MAX(line->entries[column].locks, tally->locks);
        const char *image = matched_image(comparison, run->variant->index, tally->image);
        line->spans_images |= line->heaviest > 0 && image != line->image;
        if (tally->period > line->heaviest) {
            line->heaviest = tally->period;
            line->image = image;
        }
    }
}

/* A row's weight is its mean share over the runs of both sides, taken without their labels. */
static void fill_row(const Matrix *matrix, const Line *line, Row *row, Observation *observations)
{
    const Comparison *comparison = matrix->comparison;
    double base_shares = 0;
    for (size_t variant = 0, column = 0; variant < variant_count(comparison); variant++) {
        size_t count = 0;
        double shares = 0;
        unsigned locks = 0;
        for (; column < matrix->runs->len; column++, count++) {
            const Run *run = run_at(matrix->runs, column);
            if (run->variant->index != variant)
                break;
            const EventTotal *event = digest_event(digest_of(comparison, run), matrix->event);
            const Entry *entry = &line->entries[column];
            observations[count] = observe(comparison, run, event, entry->samples, entry->period);
            shares += entry->period / event->period;
            locks = MAX(locks, entry->locks);
        }
        Side side = side_of(observations, count, comparison->side_memory);
        side.locks = locks;
        row_set_side(comparison, row, variant, side);
        base_shares = variant ? base_shares : shares;
        Contrast *contrast = &row->contrasts[variant];
        contrast->weight = (base_shares + shares) / MAX(contrast->base.runs + count, 1);
    }
}

static GPtrArray *runs_with_event(const Matrix *matrix, const Point *point)
{
    const Comparison *comparison = matrix->comparison;
    GPtrArray *found = g_ptr_array_new();
    for (size_t variant = 0; variant < variant_count(comparison); variant++) {
        const GPtrArray *runs = experiment_runs(comparison->experiment, point->index, variant);
        for (size_t i = 0; i < runs->len; i++) {
            const Digest *digest = digest_of(comparison, run_at(runs, i));
            if (digest_event(digest, matrix->event) &&
                (!matrix->by_stack || digest->origin.has_stacks))
                g_ptr_array_add(found, run_at(runs, i));
        }
    }
    return found;
}

Block *block_of_tallies(const Comparison *comparison, const Point *point, const char *event,
                        bool by_stack)
{
    Matrix matrix = {comparison, event, by_stack};
    g_autoptr(GPtrArray) runs = matrix.runs = runs_with_event(&matrix, point);
    interner_init(&matrix.lines, sizeof(const char *[MOST_KEYS]),
                  sizeof(Line) + runs->len * sizeof(Entry));
    for (size_t column = 0; column < runs->len; column++)
        add_tallies(&matrix, column);
    Block *block = block_new(point, event, event_unit(comparison, event));
    g_autofree Observation *observations = g_new(Observation, runs->len);
    for (uint32_t i = 0; i < matrix.lines.count; i++) {
        const Line *line = interner_item(&matrix.lines, i);
        Row *row = row_new(comparison, ROW_COST, point);
        row->event = event;
        row->unit = block->unit;
        row->image = line->image;
        row->spans_images = line->spans_images;
        memcpy(row->values, line->values, sizeof row->values);
        fill_row(&matrix, line, row, observations);
        g_ptr_array_add(block->rows, row);
    }
    interner_clear(&matrix.lines);
    return block;
}

void rows_estimate(const Comparison *comparison, const GPtrArray *rows, GPtrArray *family)
{
    for (size_t variant = 1; variant < variant_count(comparison); variant++) {
        g_autoptr(GPtrArray) contrasts = g_ptr_array_sized_new(rows->len);
        for (size_t i = 0; i < rows->len; i++)
            g_ptr_array_add(contrasts, &((Row *)rows->pdata[i])->contrasts[variant]);
        contrasts_estimate(contrasts);
        g_ptr_array_extend(family, contrasts, NULL, NULL);
    }
}

typedef struct {
    int evidence;
    double size;
} Rank;

static Rank rank_of(const Row *row, size_t variants)
{
    Rank best = {0};
    for (size_t variant = 1; variant < variants; variant++) {
        const Contrast *contrast = &row->contrasts[variant];
        Rank rank = {MIN(contrast->verdict, VERDICT_LOWER),
                     fabs(contrast->other.centre - contrast->base.centre)};
        if (rank.evidence > best.evidence ||
            (rank.evidence == best.evidence && rank.size > best.size))
            best = rank;
    }
    return best;
}

static int compare_rows(const void *left, const void *right, void *comparison)
{
    Rank a = rank_of(*(Row *const *)left, variant_count(comparison));
    Rank b = rank_of(*(Row *const *)right, variant_count(comparison));
    return a.evidence != b.evidence ? b.evidence - a.evidence
                                    : (a.size < b.size) - (a.size > b.size);
}

void rows_rank(const Comparison *comparison, GPtrArray *rows)
{
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)comparison);
}
