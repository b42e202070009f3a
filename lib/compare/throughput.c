#include "compare/throughput.h"

static void add_runs(const Throughput *throughput, Row *row, size_t variant, const GPtrArray *runs)
{
    double *values = g_new(double, runs->len + 1);
    g_ptr_array_add(throughput->block->memory, values);
    size_t count = 0, collapsed = 0;
    for (size_t i = 0; i < runs->len; i++)
        if (!isnan(run_at(runs, i)->figures.score.throughput))
            values[count++] = run_at(runs, i)->figures.score.throughput;
    double middle = median(values, count), line = collapse_line(values, count);
    g_autofree Observation *observations = g_new(Observation, count + 1);
    for (size_t i = 0; i < count; i++) {
        observations[i] = (Observation){values[i]};
        collapsed += values[i] < line;
    }
    *spread_at(throughput, row->point->index, variant) =
        (Spread){values, count, collapsed, line, median(values + collapsed, count - collapsed)};
    Side side = side_of(observations, count, throughput->block->memory);
    side.centre = middle;
    row_set_side(throughput->block, row, variant, side);
}

/* Another machine's or workload's figures are no part of a peak. */
static bool share_a_case(const Experiment *experiment, size_t a, size_t b)
{
    return !experiment->has_cases ||
           g_str_equal(point_at(experiment, a)->values[0], point_at(experiment, b)->values[0]);
}

static const Row *peak_of(const Experiment *experiment, const Block *block, size_t point,
                          size_t variant)
{
    const Row *peak = NULL;
    for (size_t i = 0; i < block->rows->len; i++) {
        const Side *side = &row_in(block, i)->contrasts[variant].other;
        if (side->runs && share_a_case(experiment, i, point) &&
            (!peak || side->centre > peak->contrasts[variant].other.centre))
            peak = row_in(block, i);
    }
    return peak;
}

Throughput compare_throughput(const Inputs *inputs)
{
    const Experiment *experiment = inputs->experiment;
    Block *block = block_new(inputs, NULL, NULL, (Unit){"txn", PER_SECOND});
    Throughput throughput = {block, g_new0(Spread, experiment->cells->len)};
    bool is_known = false;
    for (size_t i = 0; i < experiment->runs->len; i++)
        is_known |= !isnan(run_at(experiment->runs, i)->figures.score.throughput);
    for (size_t point = 0; is_known && point < experiment->points->len; point++) {
        Row *row = block_add_row(block);
        *row = (Row){ROW_THROUGHPUT, point_at(experiment, point), "tps", block->unit,
                     .is_total = true};
        for (size_t variant = 0; variant < block->variants; variant++)
            add_runs(&throughput, row, variant, experiment_runs(experiment, point, variant));
    }
    for (size_t point = 0; point < block->rows->len; point++)
        for (size_t variant = 0; variant < block->variants; variant++)
            spread_at(&throughput, point, variant)->peak =
                point > 0 && share_a_case(experiment, point, point - 1)
                    ? spread_at(&throughput, point - 1, variant)->peak
                    : peak_of(experiment, block, point, variant);
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    block_estimate(block, 0, block->rows->len, family);
    contrasts_decide(family);
    return throughput;
}
