#include "view/diff/diff.h"

#include "view/diff/parts.h"
#include "view/views.h"

enum { USUAL_ROWS = 20, USUAL_ROWS_OF_MANY_TABLES = 10, USUAL_LOCKS = 6 };

static size_t usual_rows(const Comparison *comparison)
{
    const Experiment *experiment = comparison->inputs.experiment;
    size_t tables = 0;
    for (size_t i = 0; i < experiment->points->len; i++)
        tables += point_at(experiment, i)->is_left_out ? 0 : comparison->events.names->len;
    return tables > 2 ? USUAL_ROWS_OF_MANY_TABLES : USUAL_ROWS;
}

/* tsv writes the first table for machines, so their order matters. */
static void tabulate(const DiffView *view, bool has_keys)
{
    bool has_throughput = view->comparison->throughput.block->rows->len;
    bool throughput_leads =
        has_throughput &&
        (view->inputs->experiment->parameters->len || variant_count(view->inputs) == 1) &&
        (!has_keys || !view->comparison->events.names->len);
    if (throughput_leads)
        tabulate_throughput(view);
    tabulate_blocks(view);
    if (has_throughput && !throughput_leads)
        tabulate_throughput(view);
    if (has_throughput)
        tabulate_runs(view);
    tabulate_stacks(view);
    tabulate_locks(view);
}

Result *view_diff(const char *const *variants, size_t count, const DiffOptions *options,
                  const View *view, const ReadRequest *reading, GError **error)
{
    bool with_stacks = view->wants & WANT_STACKS;
    DiffRequest request = {variants, count, options, &view->query, reading, with_stacks};
    g_autoptr(Comparison) comparison = comparison_new(&request, error);
    if (!comparison)
        return NULL;
    Result *result = result_new("diff");
    diagnostics_append(result->diagnostics, comparison->warnings.shown);
    result->threshold_crossed = comparison->gate == GATE_REGRESSION;
    if (comparison->gate == GATE_UNDECIDED)
        result->undecided = g_strconcat(
            "--fail-if cannot judge: ", diagnostics_at(comparison->warnings.doubts, 0)->text, NULL);

    g_autoptr(StringPool) strings = string_pool_new();
    DiffView diff = {comparison,
                     &comparison->inputs,
                     view_row_limit(view, usual_rows(comparison)),
                     view_row_limit(view, USUAL_LOCKS),
                     strings,
                     result};
    const GPtrArray *alignments = comparison->alignments;
    summarise_variants(&diff);
    if (alignments)
        tabulate_alignments(&diff);
    else
        tabulate(&diff, view->query.keys);
    if (!view_is_for_people(view))
        return result;
    for (size_t i = 0; alignments && i < alignments->len; i++)
        show_alignment(&diff, alignments->pdata[i], view->full);
    if (!alignments)
        show_comparison(&diff);
    /* Text ends with the legend, and the page keeps it in sight. */
    show_legend(&diff, view_is_page(view) ? result_add_table(result, "legend", FOR_MACHINES)
                                          : result->tables->pdata[result->tables->len - 1]);
    return result;
}
