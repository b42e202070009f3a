/* Rows that speak of whole runs: throughput, each event's total, and counters. */
#include "compare/comparison.h"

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

static double counter_value(const Comparison *comparison, const Run *run, const Counter *counter,
                            Form form)
{
    switch (form) {
    case AS_LEVEL:
        return counter->level;
    case AS_PER_TRANSACTION:
        if (figures_coverage(&run->figures, counter_seconds(counter)) != COVERS_RUN)
            return NAN;
        if (isnan(counter->total) || isnan(run->figures.score.transactions))
            return isnan(counter->per_second) ? counter->total / run_transactions(comparison, run)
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
static Observation measure_run(const Comparison *comparison, const Run *run, const Measure *measure)
{
    if (!measure->counter) {
        const EventTotal *event = digest_event(digest_of(comparison, run), measure->event);
        return event ? observe(comparison, run, event, event->samples, event->period)
                     : (Observation){NAN};
    }
    const Counter *counter = counters_find(run->figures.counters, measure->counter->name);
    if (!counter)
        return (Observation){NAN};
    double value = counter_value(comparison, run, counter, measure->form);
    /* vmstat prints whole numbers, and a counter of zero is less than one. */
    Counter one = {.total = 1, .per_second = NAN, .level = 1};
    double rounding = counter->total > 0 ? value / counter->total
                      : value == 0 || measure->form == AS_LEVEL
                          ? fmax(counter_value(comparison, run, &one, measure->form), 0)
                          : 0;
    double bias =
        measure->form == AS_PER_TRANSACTION ? coverage_bias(run, counter_seconds(counter)) : 0;
    return (Observation){value, .rounding = rounding, .bias = bias};
}

/* The first form that every run with the counter allows. */
static bool choose_form(const Comparison *comparison, Measure *measure)
{
    const GPtrArray *runs = comparison->experiment->runs;
    for (measure->form = AS_LEVEL; measure->form <= AS_TOTAL; measure->form++) {
        bool suits = measure->form != AS_PER_TRANSACTION || comparison->options->per != PER_SECOND;
        for (size_t i = 0; suits && i < runs->len; i++)
            suits = !counters_find(run_at(runs, i)->figures.counters, measure->counter->name) ||
                    isfinite(measure_run(comparison, run_at(runs, i), measure).value);
        if (suits)
            return true;
    }
    return false;
}

static Row *measure_row(const Comparison *comparison, const Point *point, const Measure *measure)
{
    bool is_level = measure->counter && measure->form == AS_LEVEL;
    Row *row = row_new(comparison, is_level ? ROW_LEVEL : ROW_COST, point);
    for (size_t variant = 0; variant < variant_count(comparison); variant++) {
        const GPtrArray *runs = experiment_runs(comparison->experiment, point->index, variant);
        g_autofree Observation *observations = g_new(Observation, runs->len + 1);
        size_t count = 0;
        for (size_t i = 0; i < runs->len; i++) {
            observations[count] = measure_run(comparison, run_at(runs, i), measure);
            count += isfinite(observations[count].value) != 0;
        }
        row_set_side(comparison, row, variant,
                     side_of(observations, count, comparison->side_memory));
    }
    return row;
}

static void add_counter(const Comparison *comparison, Block *block, const Counter *counter)
{
    static const char *const divisors[] = {"", "/txn", "/s", ""};
    Measure measure = {.counter = counter};
    if (!choose_form(comparison, &measure))
        return;
    Row *row = measure_row(comparison, block->point, &measure);
    row->event = string_pool_keep(comparison->strings, counter->name);
    row->unit =
        string_pool_printf(comparison->strings, "%s%s", counter->unit, divisors[measure.form]);
    g_ptr_array_add(block->rows, row);
}

static void add_counters(const Comparison *comparison, Block *block)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *runs = experiment_runs(comparison->experiment, block->point->index, 0);
    for (size_t i = 0; i < runs->len; i++) {
        const GArray *counters = run_at(runs, i)->figures.counters;
        for (size_t at = 0; counters && at < counters->len; at++)
            if (g_hash_table_add(seen, g_array_index(counters, Counter, at).name))
                add_counter(comparison, block, &g_array_index(counters, Counter, at));
    }
}

static void add_totals(const Comparison *comparison, Block *block)
{
    for (size_t i = 0; comparison->per != PER_SHARE && i < comparison->events->len; i++) {
        const char *event = comparison->events->pdata[i];
        Row *row = measure_row(comparison, block->point, &(Measure){event});
        row->event = string_pool_printf(comparison->strings, "all %s", event);
        row->unit = event_unit(comparison, event);
        row->is_total = true;
        g_ptr_array_add(block->rows, row);
    }
}

Block *block_of_measures(const Comparison *comparison, const Point *point, GPtrArray *family)
{
    Block *block = block_new(point, NULL, NULL);
    add_totals(comparison, block);
    add_counters(comparison, block);
    /* Unlike things say nothing of each other's noise, so each is estimated alone. */
    for (size_t i = 0; i < block->rows->len; i++) {
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, block->rows->pdata[i]);
        rows_estimate(comparison, alone, family);
    }
    if (comparison->throughput->len) {
        size_t size = sizeof(Row) + variant_count(comparison) * sizeof(Contrast);
        g_ptr_array_insert(block->rows, 0,
                           g_memdup2(comparison->throughput->pdata[point->index], size));
    }
    block->shown = block->rows->len;
    return block;
}
