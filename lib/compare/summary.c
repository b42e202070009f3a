/* The lines that say what was compared, so that the output can stand alone in a mail. */
#include "compare/comparison.h"

#include "base/text.h"

enum { BUILD_ID_DIGITS = 8 };

typedef struct {
    size_t runs;
    double samples;
    double seconds;
    uint64_t lost;
} Totals;

static Totals totals_of(const Comparison *comparison, size_t variant, const char *event)
{
    Totals totals = {0};
    for (size_t i = 0; i < comparison->experiment->runs->len; i++) {
        const Run *run = run_at(comparison->experiment->runs, i);
        const Digest *digest = digest_of(comparison, run);
        if (run->variant->index != variant)
            continue;
        totals.runs += digest->is_read || !isnan(run->figures.score.throughput) ||
                       (run->figures.counters && run->figures.counters->len);
        const EventTotal *total = event ? digest_event(digest, event) : NULL;
        totals.samples += total ? total->samples : 0;
        totals.seconds += digest->origin.duration / 1e9;
        totals.lost += digest->lost;
    }
    return totals;
}

static void describe_events(const Comparison *comparison, size_t variant, GString *line)
{
    const Digest *digest = comparison->builds[variant].digest;
    for (size_t i = 0; digest && i < comparison->events->len; i++) {
        const EventTotal *own = digest_event(digest, comparison->events->pdata[i]);
        if (!own)
            continue;
        double samples = totals_of(comparison, variant, own->matched).samples;
        if (samples > 0)
            g_string_append_printf(line, ", %s samples", text_grouped(samples).text);
        else
            g_string_append(line, ", percentages");
        if (!is_nameless(&own->event))
            g_string_append_printf(line, " of %s", own->event.name);
    }
}

static void summarise_variant(const Comparison *comparison, size_t variant)
{
    const Build *build = &comparison->builds[variant];
    Totals totals = totals_of(comparison, variant, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s%s: %zu run%s", variant_name(comparison, variant),
                    variant ? "" : " (baseline)", totals.runs, text_plural(totals.runs));
    describe_events(comparison, variant, line);
    if (totals.seconds >= 0.05)
        g_string_append_printf(line, ", %s s", text_decimal(totals.seconds, 1).text);
    if (totals.lost)
        g_string_append_printf(line, ", %s lost", text_grouped(totals.lost).text);
    if (comparison->throughput->len == 1) {
        const Side *side = &((Row *)comparison->throughput->pdata[0])->contrasts[variant].other;
        if (side->runs)
            g_string_append_printf(line, ", %s tps", figure_text(comparison, side->centre, ""));
    }
    const ImageUse *program = build->program ? digest_image(build->digest, build->program) : NULL;
    if (program)
        g_string_append_printf(line, "; %s", program->name);
    if (program && program->has_build_id)
        g_string_append_printf(line, " build %.*s", BUILD_ID_DIGITS, program->build);
    result_summarise(comparison->result, "%s", line->str);
}

static void summarise_machine(const Comparison *comparison)
{
    const Digest *digest = comparison->builds[0].digest;
    if (!digest || !digest->origin.cpu)
        return;
    const Origin *origin = &digest->origin;
    g_autoptr(GString) line = g_string_new(origin->cpu);
    if (origin->cpu_count)
        g_string_append_printf(line, ", %u CPU%s", origin->cpu_count,
                               text_plural(origin->cpu_count));
    if (origin->kernel_release)
        g_string_append_printf(line, ", Linux %s", origin->kernel_release);
    result_summarise(comparison->result, "%s ran on %s", variant_name(comparison, 0), line->str);
}

void summarise(const Comparison *comparison)
{
    const Experiment *experiment = comparison->experiment;
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        summarise_variant(comparison, variant);
    summarise_machine(comparison);
    size_t failed = experiment_failures(experiment);
    if (experiment->is_sweep && (failed || experiment->missing_runs))
        result_summarise(comparison->result,
                         "Of the sweep's runs, %u finished, %zu failed and %zu are still to do",
                         experiment->runs->len, failed, experiment->missing_runs);
    else if (failed)
        result_summarise(comparison->result, "%zu more failed or could not be read", failed);
}
