#include "compare/comparison.h"

#include "base/error.h"
#include "base/file.h"

enum { USUAL_ROWS = 20, USUAL_ROWS_OF_MANY_TABLES = 10 };

static void comparison_clear(Comparison *comparison)
{
    for (size_t i = 0; comparison->builds && i < variant_count(comparison); i++) {
        g_clear_pointer(&comparison->builds[i].functions, g_hash_table_unref);
        run_analysis_free(comparison->builds[i].analysis);
    }
    for (size_t i = 0; comparison->digests && i < comparison->experiment->runs_added; i++)
        digest_clear(&comparison->digests[i]);
    g_free(comparison->builds);
    g_free(comparison->digests);
    file_close(&comparison->pasted_fd);
    g_ptr_array_unref(comparison->doubts);
    g_ptr_array_unref(comparison->side_memory);
    g_ptr_array_unref(comparison->blocks);
    g_ptr_array_unref(comparison->throughput);
    g_ptr_array_unref(comparison->events);
    g_ptr_array_unref(comparison->profiled);
    g_hash_table_unref(comparison->code_changes);
    g_hash_table_unref(comparison->fixed_images);
    g_strfreev(comparison->query.filters.symbols);
    g_strfreev(comparison->query.filters.callers);
    naming_free(comparison->naming);
    experiment_free(comparison->experiment);
    string_pool_free(comparison->strings);
    result_free(comparison->result);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

static Comparison comparison_make(const DiffOptions *options, const View *view,
                                  const ReadRequest *reading)
{
    static const char *const default_keys[] = {"symbol", NULL};
    const Query *query = &view->query;
    Comparison comparison = {
        .view = view,
        .options = options,
        .query = *query,
        .has_keys = query->keys,
        .reading = reading,
        .result = result_new("diff"),
        .strings = string_pool_new(),
        .pasted_fd = -1,
        .profiled = g_ptr_array_new(),
        .events = g_ptr_array_new(),
        .fixed_images = g_hash_table_new(NULL, NULL),
        .code_changes = g_hash_table_new(NULL, NULL),
        .throughput = g_ptr_array_new_with_free_func(g_free),
        .blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_free),
        .side_memory = g_ptr_array_new_with_free_func(g_free),
        .doubts = g_ptr_array_new(),
    };
    if (!query->keys || options->annotate)
        comparison.query.keys = (char **)default_keys;
    comparison.experiment = experiment_new(&options->patterns, comparison.result->diagnostics);
    comparison.naming = naming_new(options->aliases, options->groups, comparison.strings);
    comparison.query.filters.symbols = naming_widen(comparison.naming, query->filters.symbols);
    comparison.query.filters.callers = naming_widen(comparison.naming, query->filters.callers);
    return comparison;
}

static void add_block(Comparison *comparison, Block *block)
{
    if (block->rows->len)
        g_ptr_array_add(comparison->blocks, block);
    else
        block_free(block);
}

static void compare_points(Comparison *comparison)
{
    const Experiment *experiment = comparison->experiment;
    g_autoptr(GPtrArray) measures = g_ptr_array_new();
    g_autoptr(GPtrArray) costs = g_ptr_array_new();
    size_t tables = 0;
    for (size_t i = 0; i < experiment->points->len; i++) {
        const Point *point = point_at(experiment, i);
        if (point->is_left_out)
            continue;
        add_block(comparison, block_of_measures(comparison, point, measures));
        for (size_t event = 0; event < comparison->events->len; event++, tables++) {
            Block *block =
                block_of_tallies(comparison, point, comparison->events->pdata[event], false);
            rows_estimate(comparison, block->rows, costs);
            add_block(comparison, block);
        }
    }
    contrasts_decide(measures);
    contrasts_decide(costs);
    size_t limit =
        view_row_limit(comparison->view, tables > 2 ? USUAL_ROWS_OF_MANY_TABLES : USUAL_ROWS);
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        Block *block = comparison->blocks->pdata[i];
        if (block->event) {
            rows_rank(comparison, block->rows);
            block->shown = MIN(block->rows->len, limit);
        }
    }
}

/* tsv writes the first table for machines, so their order matters. */
static void tabulate(const Comparison *comparison)
{
    bool has_throughput = comparison->throughput->len;
    bool has_parameters = comparison->experiment->parameters->len;
    bool throughput_leads = has_throughput && (has_parameters || variant_count(comparison) == 1) &&
                            (!comparison->has_keys || !comparison->events->len);
    if (throughput_leads)
        tabulate_throughput(comparison);
    tabulate_blocks(comparison);
    if (has_throughput && !throughput_leads)
        tabulate_throughput(comparison);
    if (has_throughput)
        tabulate_runs(comparison);
    if (comparison->view->wants & WANT_STACKS)
        tabulate_stacks(comparison);
    if (!(comparison->view->wants & WANT_PEOPLE))
        return;
    if (has_throughput && has_parameters)
        show_throughput(comparison);
    show_blocks(comparison);
}

Result *diff_variants(const char *const *variants, size_t count, const DiffOptions *options,
                      const View *view, const ReadRequest *reading, GError **error)
{
    g_auto(Comparison) comparison = comparison_make(options, view, reading);
    if (!read_runs(&comparison, variants, count, error))
        return NULL;
    compare_throughput(&comparison);
    if (!match_runs(&comparison, error) || !choose_per(&comparison, error))
        return NULL;
    compare_points(&comparison);
    if (!comparison.blocks->len) {
        error_set(error, ERROR_FAILED, "nothing to compare: %s",
                  comparison.events->len ? "no row passes the filters"
                                         : "the runs have neither profiles nor throughput");
        return NULL;
    }
    if (comparison.events->len)
        naming_report_unused(comparison.naming, comparison.result->diagnostics);
    check_soundness(&comparison);
    summarise(&comparison);
    if (options->fail_if.is_set)
        apply_gate(&comparison);
    if (!options->annotate)
        tabulate(&comparison);
    else if (!annotate_variants(&comparison, error))
        return NULL;
    if (view->wants & WANT_PEOPLE)
        show_legend(&comparison);
    return g_steal_pointer(&comparison.result);
}
