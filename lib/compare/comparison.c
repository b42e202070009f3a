#include "compare/comparison.h"

#include "base/error.h"
#include "compare/lock_rows.h"
#include "compare/measures.h"
#include "compare/namesakes.h"
#include "compare/soundness.h"

/* Rows that a filter hides in one variant alone would seem to have vanished. */
static bool check_filters(const Builds *builds, GError **error)
{
    const Inputs *inputs = builds->inputs;
    const Filters *filters = &inputs->query.filters;
    for (size_t variant = 1; variant < variant_count(inputs); variant++) {
        const char *base = program_name(builds, 0), *own = program_name(builds, variant);
        if ((filters->images || filters->comms) && base && own && base != own &&
            !inputs->firsts[0].digest->tallies->len !=
                !inputs->firsts[variant].digest->tallies->len)
            return failure(error, "%s runs %s and %s runs %s: give --%s both names",
                           variant_name(inputs, 0), base, variant_name(inputs, variant), own,
                           filters->comms ? "comm" : "image");
    }
    return true;
}

static const char *why_no_events(const Inputs *inputs)
{
    for (size_t variant = 0; variant < variant_count(inputs); variant++)
        if (!inputs->firsts[variant].digest)
            return string_pool_printf(inputs->experiment->strings, "%s has no profile to compare",
                                      variant_name(inputs, variant));
    return variant_count(inputs) == 1 ? "there is no other variant to compare the profiles with"
                                      : "the filters leave no samples to compare";
}

static bool match_runs(Comparison *comparison, GError **error)
{
    Inputs *inputs = &comparison->inputs;
    comparison->builds = match_builds(inputs);
    comparison->events = match_events(inputs, &comparison->warnings);
    if (!check_filters(&comparison->builds, error))
        return false;
    match_locks(inputs);
    if (comparison->events.names->len)
        match_namesakes(&comparison->builds, &comparison->warnings);
    else if (inputs->profiled->len && !comparison->throughput.block->rows->len)
        return failure(error, "%s", why_no_events(inputs));
    else if (inputs->profiled->len)
        warn_and_doubt(&comparison->warnings, "%s", why_no_events(inputs));
    return true;
}

static void add_block(GPtrArray *blocks, Block *block)
{
    if (block->rows->len)
        g_ptr_array_add(blocks, block);
    else
        block_free(block);
}

static GPtrArray *compare_points(const Builds *builds, const Scale *scale, const Block *throughput)
{
    const Experiment *experiment = builds->inputs->experiment;
    const GPtrArray *events = scale->events->names;
    GPtrArray *blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
    g_autoptr(GPtrArray) measures = g_ptr_array_new();
    g_autoptr(GPtrArray) costs = g_ptr_array_new();
    for (size_t i = 0; i < experiment->points->len; i++) {
        const Point *point = point_at(experiment, i);
        if (point->is_left_out)
            continue;
        const Row *tps = throughput->rows->len ? row_in(throughput, i) : NULL;
        add_block(blocks, block_of_measures(scale, point, tps, measures));
        for (size_t event = 0; event < events->len; event++) {
            Block *block = block_of_tallies(builds, scale, point, events->pdata[event], NULL);
            block_estimate(block, 0, block->rows->len, costs);
            add_block(blocks, block);
        }
    }
    contrasts_decide(measures);
    contrasts_decide(costs);
    for (size_t i = 0; i < blocks->len; i++)
        if (((Block *)blocks->pdata[i])->event)
            block_rank(blocks->pdata[i]);
    return blocks;
}

static GPtrArray *compare_locks(const Builds *builds, const Scale *scale, const GPtrArray *others)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free);
    g_autoptr(GPtrArray) costs = g_ptr_array_new();
    for (size_t i = 0; i < others->len; i++) {
        const Block *other = others->pdata[i];
        if (!other->event)
            continue;
        Block *block = block_of_tallies(builds, scale, other->point, other->event, &key_lock);
        block_estimate(block, 0, block->rows->len, costs);
        add_block(blocks, block);
    }
    contrasts_decide(costs);
    for (size_t i = 0; i < blocks->len; i++)
        block_rank(blocks->pdata[i]);
    return blocks;
}

static bool compare(Comparison *comparison, const DiffRequest *request, GError **error)
{
    const DiffOptions *options = request->options;
    const Warnings *warnings = &comparison->warnings;
    const Builds *builds = &comparison->builds;
    const Events *events = &comparison->events;
    Inputs *inputs = &comparison->inputs;
    Scale *scale = &comparison->scale;
    if (!inputs_read(inputs, request, warnings, error))
        return false;
    comparison->throughput = compare_throughput(inputs);
    *scale = (Scale){inputs, events, options->per};
    if (!match_runs(comparison, error) || !scale_choose(scale, warnings, error))
        return false;
    GPtrArray *blocks = comparison->blocks =
        compare_points(builds, scale, comparison->throughput.block);
    if (!blocks->len)
        return failure(error, "nothing to compare: %s",
                       events->names->len ? "no row passes the filters"
                                          : "the runs have neither profiles nor throughput");
    comparison->locks = compare_locks(builds, scale, blocks);
    if (events->names->len)
        naming_report_unused(inputs->naming, warnings->shown);
    check_soundness(builds, events, warnings);
    if (options->fail_if.is_set)
        comparison->gate =
            apply_gate(options->fail_if.percent, scale, &comparison->throughput, blocks, warnings);
    if (!options->annotate)
        return true;
    comparison->alignments =
        align_function(options->annotate, builds, scale, blocks, warnings, error);
    return comparison->alignments;
}

Comparison *comparison_new(const DiffRequest *request, GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    comparison->warnings = (Warnings){diagnostics_new(), diagnostics_new()};
    return compare(comparison, request, error) ? g_steal_pointer(&comparison) : NULL;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    g_clear_pointer(&comparison->alignments, g_ptr_array_unref);
    g_clear_pointer(&comparison->locks, g_ptr_array_unref);
    g_clear_pointer(&comparison->blocks, g_ptr_array_unref);
    g_clear_pointer(&comparison->events.names, g_ptr_array_unref);
    g_clear_pointer(&comparison->events.digests, g_ptr_array_unref);
    if (comparison->builds.inputs)
        builds_clear(&comparison->builds);
    block_free(comparison->throughput.block);
    g_free(comparison->throughput.spreads);
    inputs_clear(&comparison->inputs);
    diagnostics_free(comparison->warnings.shown);
    diagnostics_free(comparison->warnings.doubts);
    g_free(comparison);
}
