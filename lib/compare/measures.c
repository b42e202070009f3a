#include "compare/measures.h"

#include <string.h>

typedef enum {
    AS_LEVEL,
    AS_PER_TRANSACTION,
    AS_PER_SECOND,
    AS_TOTAL,
} Form;

typedef struct {
    const char *event;      /* of the profiles, or NULL */
    const Counter *counter; /* as some run has it, or NULL */
    Form form;
} Measure;

/* For how long perf stat counted, or NaN. */
static double counter_seconds(const Counter *counter)
{
    return counter->total / counter->per_second;
}

static double counter_value(const Scale *scale, const Run *run, const Counter *counter, Form form)
{
    switch (form) {
    case AS_LEVEL:
        return counter->level;
    case AS_PER_TRANSACTION:
        if (figures_coverage(&run->figures, counter_seconds(counter)) != COVERS_RUN)
            return NAN;
        if (isnan(counter->total) || isnan(run->figures.score.transactions))
            return isnan(counter->per_second)
                       ? counter->total / run_transactions(scale, digest_of(scale->inputs, run))
                       : counter->per_second / run->figures.score.throughput;
        return counter->total / run->figures.score.transactions;
    case AS_PER_SECOND:
        return isnan(counter->per_second) ? counter->total / run->figures.score.seconds
                                          : counter->per_second;
    default:
        return counter->total;
    }
}

/* The value is not finite where the run has none. */
static Observation measure_run(const Scale *scale, const Run *run, const Measure *measure)
{
    if (!measure->counter) {
        const Digest *digest = digest_of(scale->inputs, run);
        const EventTotal *event = digest_event(digest, measure->event);
        return event ? observe(scale, digest, event, event->samples, event->period)
                     : (Observation){NAN};
    }
    const Counter *counter = counters_find(run->figures.counters, measure->counter->name);
    if (!counter)
        return (Observation){NAN};
    double value = counter_value(scale, run, counter, measure->form);
    /* vmstat prints whole numbers, and a counter of zero is less than one. */
    Counter one = {.total = 1, .per_second = NAN, .level = 1};
    double rounding = counter->total > 0 ? value / counter->total
                      : value == 0 || measure->form == AS_LEVEL
                          ? fmax(counter_value(scale, run, &one, measure->form), 0)
                          : 0;
    double bias =
        measure->form == AS_PER_TRANSACTION ? coverage_bias(run, counter_seconds(counter)) : 0;
    return (Observation){value, .rounding = rounding, .bias = bias};
}

/* The first form that every run with the counter allows. */
static bool choose_form(const Scale *scale, Measure *measure)
{
    const GPtrArray *runs = scale->inputs->experiment->runs;
    for (measure->form = AS_LEVEL; measure->form <= AS_TOTAL; measure->form++) {
        bool suits = measure->form != AS_PER_TRANSACTION || scale->asked != PER_SECOND;
        for (size_t i = 0; suits && i < runs->len; i++)
            suits = !counters_find(run_at(runs, i)->figures.counters, measure->counter->name) ||
                    isfinite(measure_run(scale, run_at(runs, i), measure).value);
        if (suits)
            return true;
    }
    return false;
}

static Row *add_measure(const Scale *scale, Block *block, const Measure *measure)
{
    Row *row = block_add_row(block);
    for (size_t variant = 0; variant < block->variants; variant++) {
        const GPtrArray *runs =
            experiment_runs(scale->inputs->experiment, block->point->index, variant);
        g_autofree Observation *observations = g_new(Observation, runs->len + 1);
        size_t count = 0;
        for (size_t i = 0; i < runs->len; i++) {
            observations[count] = measure_run(scale, run_at(runs, i), measure);
            count += isfinite(observations[count].value) != 0;
        }
        row_set_side(block, row, variant, side_of(observations, count, block->memory));
    }
    return row;
}

static void add_counter(const Scale *scale, Block *block, const Counter *counter)
{
    static const Per divisors[] = {PER_DEFAULT, PER_TRANSACTION, PER_SECOND, PER_DEFAULT};
    Measure measure = {.counter = counter};
    if (!choose_form(scale, &measure))
        return;
    Row *row = add_measure(scale, block, &measure);
    row->kind = measure.form == AS_LEVEL ? ROW_LEVEL : ROW_COST;
    row->event = string_pool_keep(scale->inputs->experiment->strings, counter->name);
    row->unit = (Unit){counter->unit, divisors[measure.form]};
}

static void add_counters(const Scale *scale, Block *block)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *runs = experiment_runs(scale->inputs->experiment, block->point->index, 0);
    for (size_t i = 0; i < runs->len; i++) {
        const GArray *counters = run_at(runs, i)->figures.counters;
        for (size_t at = 0; counters && at < counters->len; at++)
            if (g_hash_table_add(seen, g_array_index(counters, Counter, at).name))
                add_counter(scale, block, &g_array_index(counters, Counter, at));
    }
}

static void add_totals(const Scale *scale, Block *block)
{
    for (size_t i = 0; scale->per != PER_SHARE && i < scale->events->names->len; i++) {
        const char *event = scale->events->names->pdata[i];
        Row *row = add_measure(scale, block, &(Measure){event});
        row->event = string_pool_printf(scale->inputs->experiment->strings, "all %s", event);
        row->unit = event_unit(scale, event);
        row->is_total = true;
    }
}

Block *block_of_measures(const Scale *scale, const Point *point, const Row *throughput,
                         GPtrArray *family)
{
    Block *block = block_new(scale->inputs, point, NULL, (Unit){0});
    if (throughput)
        memcpy(block_add_row(block), throughput, sizeof(Row) + block->variants * sizeof(Contrast));
    add_totals(scale, block);
    add_counters(scale, block);
    /* Unlike things say nothing of each other's noise, so each is estimated alone. */
    for (size_t i = throughput ? 1 : 0; i < block->rows->len; i++)
        block_estimate(block, i, i + 1, family);
    return block;
}
