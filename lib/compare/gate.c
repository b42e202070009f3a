/*
 * --fail-if has three answers: a regression is confirmed, the runs were compared and show none, or
 * they cannot tell. Making a run worse may turn the first into the last, but never into the second.
 */
#include "compare/comparison.h"

#include "base/text.h"

enum { MOST_REPORTED = 5 };

/* A total that seems worse by less than this, without a verdict, is taken for noise. */
#define NOTABLE_PERCENT 5.0

/* By how many per cent the variant is worse; negative if it is better. */
static double worsening(const Row *row, const Contrast *contrast)
{
    double change = 100 * (contrast->other.centre / contrast->base.centre - 1);
    return row->kind == ROW_THROUGHPUT ? -change : change;
}

static const char *place_of(const Comparison *comparison, const Row *row, size_t variant)
{
    const char *point = point_name(comparison->experiment, row->point);
    return string_pool_printf(comparison->strings, "%s%s%s", variant_name(comparison, variant),
                              *point ? " at " : "", point);
}

/* "tps is lower in patch at clients=8: 800 against 1,000" */
static const char *change_of(const Comparison *comparison, const Row *row, size_t variant)
{
    const Contrast *contrast = &row->contrasts[variant];
    g_autoptr(GString) what = g_string_new(row->values[0] ? NULL : row->event);
    for (size_t key = 0; key < comparison->key_count && row->values[key]; key++)
        g_string_append_printf(what, "%s%s", key ? " " : "", row->values[key]);
    return string_pool_printf(comparison->strings, "%s %s %s in %s: %s against %s", what->str,
                              verdict_is_confirmed(contrast->verdict) ? "is" : "seems",
                              row->kind == ROW_THROUGHPUT ? "lower" : "higher",
                              place_of(comparison, row, variant),
                              figure_text(comparison, contrast->other.centre, row->unit),
                              figure_text(comparison, contrast->base.centre, row->unit));
}

static void check_repeats(const Comparison *comparison, const Row *row, size_t variant)
{
    const Contrast *contrast = &row->contrasts[variant];
    if (contrast_has_repeats(contrast) || contrast->base.runs + contrast->other.runs == 0)
        return;
    doubt(comparison, "%s has %zu run%s with %s and %s has %zu, but a verdict needs two of each",
          place_of(comparison, row, variant), contrast->other.runs,
          text_plural(contrast->other.runs), row->event, variant_name(comparison, 0),
          contrast->base.runs);
}

/* Returns whether the row is a regression. */
static bool judge_row(const Comparison *comparison, const Row *row, size_t variant)
{
    const Contrast *contrast = &row->contrasts[variant];
    double threshold = comparison->options->fail_if.percent, worse = worsening(row, contrast);
    if (row->kind == ROW_LEVEL || !contrast_has_repeats(contrast))
        return false;
    if (worse > threshold && verdict_is_confirmed(contrast->verdict))
        return true;
    if (worse > threshold && (contrast->is_suspect || (row->is_total && worse > NOTABLE_PERCENT)))
        doubt(comparison, "%s, and the runs vary too much to tell",
              change_of(comparison, row, variant));
    else if (row->kind == ROW_THROUGHPUT &&
             100 * (1 - ratio_in_collapse(comparison, row->point, variant)) > threshold)
        doubt(comparison, "some runs of %s or of %s collapsed", place_of(comparison, row, variant),
              variant_name(comparison, 0));
    return false;
}

static void judge_block(const Comparison *comparison, const Block *block, size_t variant,
                        size_t *regressions)
{
    for (size_t i = 0; i < block->rows->len; i++) {
        const Row *row = block->rows->pdata[i];
        /* The rows of one event all have the same runs. */
        if (row->kind != ROW_LEVEL && (i == 0 || !block->event))
            check_repeats(comparison, row, variant);
        if (judge_row(comparison, row, variant) && (*regressions)++ < MOST_REPORTED)
            warn(comparison, "--fail-if: %s", change_of(comparison, row, variant));
    }
}

static bool has_runs(const Comparison *comparison, size_t variant)
{
    for (size_t i = 0; i < comparison->experiment->runs->len; i++)
        if (run_at(comparison->experiment->runs, i)->variant->index == variant)
            return true;
    return false;
}

static void check_experiment(const Comparison *comparison)
{
    size_t missing = comparison->experiment->missing_runs;
    if (variant_count(comparison) == 1)
        doubt(comparison, "there is only one variant");
    if (missing)
        doubt(comparison, "the sweep has %zu run%s still to do", missing, text_plural(missing));
    for (size_t variant = 0; variant < variant_count(comparison); variant++)
        if (!has_runs(comparison, variant))
            doubt(comparison, "%s has no run", variant_name(comparison, variant));
}

void apply_gate(const Comparison *comparison)
{
    size_t regressions = 0;
    check_experiment(comparison);
    for (size_t variant = 1; variant < variant_count(comparison); variant++)
        for (size_t i = 0; i < comparison->blocks->len; i++)
            judge_block(comparison, comparison->blocks->pdata[i], variant, &regressions);
    if (comparison->events->len && comparison->per == PER_SHARE && !comparison->options->per)
        doubt(comparison, "shares cannot show that everything costs more; give each run its "
                          "benchmark's output, or ask for --per second or --per share");
    const GPtrArray *doubts = comparison->doubts;
    Result *result = comparison->result;
    result->threshold_crossed = regressions > 0;
    if (regressions || !doubts->len)
        return;
    g_autofree char *first = text_printable(doubts->pdata[0]);
    result->undecided = g_strconcat("--fail-if cannot judge: ", first, NULL);
}
