#include "compare/gate.h"

#include "base/text.h"

enum { MOST_REPORTED = 5 };

/* A total that seems worse by less than this, without a verdict, is taken for noise. */
#define NOTABLE_PERCENT 5.0

typedef struct {
    double percent;
    const Inputs *inputs;
    const Throughput *throughput;
    const Warnings *warnings;
    size_t regressions;
} Gate;

/* By how many per cent the variant is worse; negative if it is better. */
static double worsening(const Row *row, const Contrast *contrast)
{
    double change = 100 * (contrast->other.centre / contrast->base.centre - 1);
    return row->kind == ROW_THROUGHPUT ? -change : change;
}

/* Where runs collapsed, the variant's worst or its median over the baseline's usual; else NaN. */
static double ratio_in_collapse(const Throughput *throughput, const Row *row, size_t variant)
{
    const Spread *base = spread_at(throughput, row->point->index, 0);
    const Spread *own = spread_at(throughput, row->point->index, variant);
    if (!base->collapsed && !own->collapsed)
        return NAN;
    return (own->collapsed ? own->values[0] : own->usual) / base->usual;
}

/* "tps is lower in patch at clients=8: 800 against 1,000" */
static const char *change_of(const Inputs *inputs, const Row *row, size_t variant)
{
    const Contrast *contrast = &row->contrasts[variant];
    const char *name = variant_name(inputs, variant);
    g_autoptr(GString) what = g_string_new(row->subject.values[0] ? NULL : row->event);
    for (size_t key = 0; key < inputs->key_count && row->subject.values[key]; key++)
        g_string_append_printf(what, "%s%s", key ? " " : "", row->subject.values[key]);
    return string_pool_printf(inputs->experiment->strings, "%s %s %s in %s: %s against %s",
                              what->str, verdict_is_confirmed(contrast->verdict) ? "is" : "seems",
                              row->kind == ROW_THROUGHPUT ? "lower" : "higher",
                              name_at_point(inputs->experiment, name, row->point),
                              text_figure(contrast->other.centre, unit_is_percent(row->unit)).text,
                              text_figure(contrast->base.centre, unit_is_percent(row->unit)).text);
}

static void judge_row(Gate *gate, const Row *row, size_t variant)
{
    const Inputs *inputs = gate->inputs;
    const Contrast *contrast = &row->contrasts[variant];
    double worse = worsening(row, contrast);
    if (!contrast_has_repeats(contrast)) {
        if (contrast->base.runs + contrast->other.runs > 0)
            doubt(gate->warnings,
                  "%s has %zu run%s with %s and %s has %zu, but a verdict needs two of each",
                  name_at_point(inputs->experiment, variant_name(inputs, variant), row->point),
                  contrast->other.runs, text_plural(contrast->other.runs), row->event,
                  variant_name(inputs, 0), contrast->base.runs);
    } else if (worse > gate->percent && verdict_is_confirmed(contrast->verdict)) {
        if (gate->regressions++ < MOST_REPORTED)
            warn(gate->warnings, "--fail-if: %s", change_of(inputs, row, variant));
    } else if (worse > gate->percent &&
               (contrast->is_suspect || (row->is_total && worse > NOTABLE_PERCENT))) {
        doubt(gate->warnings, "%s, and the runs vary too much to tell",
              change_of(inputs, row, variant));
    } else if (row->kind == ROW_THROUGHPUT &&
               100 * (1 - ratio_in_collapse(gate->throughput, row, variant)) > gate->percent) {
        doubt(gate->warnings, "some runs of %s or of %s collapsed",
              name_at_point(inputs->experiment, variant_name(inputs, variant), row->point),
              variant_name(inputs, 0));
    }
}

static void check_experiment(const Experiment *experiment, const Warnings *warnings)
{
    size_t missing = experiment->missing_runs;
    if (experiment->variants->len == 1)
        doubt(warnings, "there is only one variant");
    if (missing)
        doubt(warnings, "the sweep has %zu run%s still to do", missing, text_plural(missing));
    for (size_t variant = 0; variant < experiment->variants->len; variant++) {
        size_t runs = 0;
        for (size_t point = 0; point < experiment->points->len; point++)
            runs += experiment_runs(experiment, point, variant)->len;
        if (!runs)
            doubt(warnings, "%s has no run", variant_at(experiment, variant)->name);
    }
}

GateOutcome apply_gate(double percent, const Scale *scale, const Throughput *throughput,
                       const GPtrArray *blocks, const Warnings *warnings)
{
    Gate gate = {percent, scale->inputs, throughput, warnings};
    check_experiment(scale->inputs->experiment, warnings);
    for (size_t variant = 1; variant < variant_count(scale->inputs); variant++) {
        for (size_t i = 0; i < blocks->len; i++) {
            const Block *block = blocks->pdata[i];
            for (size_t row = 0; row < block->rows->len; row++)
                if (row_in(block, row)->kind != ROW_LEVEL)
                    judge_row(&gate, row_in(block, row), variant);
        }
    }
    if (scale->events->names->len && scale->per == PER_SHARE && !scale->asked)
        doubt(warnings, "shares cannot show that everything costs more; give each run its "
                        "benchmark's output, or ask for --per second or --per share");
    return gate.regressions                      ? GATE_REGRESSION
           : diagnostics_count(warnings->doubts) ? GATE_UNDECIDED
                                                 : GATE_PASSED;
}
