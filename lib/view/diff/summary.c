/* The lines that say what was compared, so that the output can stand alone in a mail. */
#include "view/diff/parts.h"

#include "base/text.h"

enum { BUILD_ID_DIGITS = 8 };

static void describe_events(const DiffView *view, size_t variant, GString *line)
{
    const GPtrArray *events = view->comparison->events.names;
    const Digest *digest = view->inputs->firsts[variant].digest;
    for (size_t i = 0; digest && i < events->len; i++) {
        const EventTotal *own = digest_event(digest, events->pdata[i]);
        if (!own)
            continue;
        double samples = variant_totals(view->inputs, variant, own->matched).samples;
        if (samples > 0 || !own->event.shares_only)
            g_string_append_printf(line, ", %s samples", text_grouped(samples).text);
        else
            g_string_append(line, ", percentages");
        if (!is_nameless(&own->event))
            g_string_append_printf(line, " of %s", own->event.name);
    }
}

static void summarise_variant(const DiffView *view, size_t variant)
{
    const Block *throughput = view->comparison->throughput.block;
    VariantTotals totals = variant_totals(view->inputs, variant, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s%s: %zu run%s", variant_name(view->inputs, variant),
                    variant ? "" : " (baseline)", totals.runs, text_plural(totals.runs));
    describe_events(view, variant, line);
    if (totals.seconds >= 0.05)
        g_string_append_printf(line, ", %s s", text_decimal(totals.seconds, 1).text);
    if (totals.lost)
        g_string_append_printf(line, ", %s lost", text_grouped(totals.lost).text);
    const Side *tps =
        throughput->rows->len == 1 ? &row_in(throughput, 0)->contrasts[variant].other : NULL;
    if (tps && tps->runs)
        g_string_append_printf(line, ", %s tps", text_figure(tps->centre, false).text);
    const ImageUse *program = view->comparison->builds.programs[variant];
    if (program)
        g_string_append_printf(line, "; %s", program->name);
    if (program && program->has_build_id)
        g_string_append_printf(line, " build %.*s", BUILD_ID_DIGITS, program->build);
    result_summarise(view->result, "%s", line->str);
}

static void summarise_machine(const DiffView *view)
{
    const Digest *digest = view->inputs->firsts[0].digest;
    if (!digest || !digest->origin.cpu)
        return;
    const Origin *origin = &digest->origin;
    g_autoptr(GString) line = g_string_new(origin->cpu);
    if (origin->cpu_count)
        g_string_append_printf(line, ", %u CPU%s", origin->cpu_count,
                               text_plural(origin->cpu_count));
    if (origin->kernel_release)
        g_string_append_printf(line, ", Linux %s", origin->kernel_release);
    result_summarise(view->result, "%s ran on %s", variant_name(view->inputs, 0), line->str);
}

void summarise_variants(const DiffView *view)
{
    const Experiment *experiment = view->inputs->experiment;
    for (size_t variant = 0; variant < variant_count(view->inputs); variant++)
        summarise_variant(view, variant);
    summarise_machine(view);
    size_t failed = experiment_failures(experiment);
    if (experiment->is_sweep && (failed || experiment->missing_runs))
        result_summarise(view->result,
                         "Of the sweep's runs, %u finished, %zu failed and %zu are still to do",
                         experiment->runs->len, failed, experiment->missing_runs);
    else if (failed)
        result_summarise(view->result, "%zu more failed or could not be read", failed);
}
