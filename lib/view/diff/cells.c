#include "view/diff/cells.h"

#include "base/text.h"

const char *unit_text(StringPool *strings, Unit unit)
{
    static const char *const divisors[] = {"", "", [PER_TRANSACTION] = "/txn", [PER_SECOND] = "/s"};
    return string_pool_printf(strings, "%s%s", unit.noun, divisors[unit.per]);
}

const char *figure_text(StringPool *strings, double figure, Unit unit)
{
    return string_pool_keep(strings, text_figure(figure, unit_is_percent(unit)).text);
}

static const char *signed_percent(StringPool *strings, double ratio, int decimals)
{
    double percent = 100 * (ratio - 1);
    if (percent >= 99999.5)
        return ">+99999";
    return string_pool_printf(strings, "%s%s", percent < 0 ? "-" : "+",
                              text_decimal(fabs(percent), percent >= 1000 ? 0 : decimals).text);
}

const char *ratio_text(StringPool *strings, double ratio)
{
    return string_pool_printf(strings, "%s%%", signed_percent(strings, ratio, 1));
}

const char *change_text(StringPool *strings, const Contrast *contrast)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    if (base->centre == 0 && other->centre > 0 && !other->is_bound)
        return "new";
    if (other->centre == 0 && contrast->ratio == 0)
        return "vanished";
    return isnan(contrast->ratio) ? "" : ratio_text(strings, contrast->ratio);
}

/* Rounded outwards, and with a decimal near zero, where the sign matters. */
static const char *interval_end(StringPool *strings, double ratio, double (*outwards)(double))
{
    double percent = 100 * (ratio - 1), steps = fabs(percent) < 2 ? 10 : 1;
    double rounded = outwards(percent * steps) / steps;
    /* An end that is just short of zero must not seem to reach it. */
    if (rounded == 0 && percent != 0)
        return percent < 0 ? "-0.0" : "+0.0";
    return isnan(ratio) ? "" : signed_percent(strings, 1 + rounded / 100, steps > 1);
}

const char *interval_text(StringPool *strings, const Contrast *contrast)
{
    if (isnan(contrast->low))
        return NULL;
    return string_pool_printf(strings, "%s..%s", interval_end(strings, contrast->low, floor),
                              interval_end(strings, contrast->high, ceil));
}

Tone contrast_tone(const Contrast *contrast, RowKind kind)
{
    if (!verdict_is_confirmed(contrast->verdict))
        return TONE_PLAIN;
    if (kind == ROW_LEVEL)
        return TONE_HOT;
    return (contrast->verdict == VERDICT_HIGHER) == (kind == ROW_THROUGHPUT) ? TONE_GOOD : TONE_BAD;
}

const char *block_title(const Experiment *experiment, const Block *block)
{
    const char *per = block->unit.per == PER_SECOND ? "second" : "transaction";
    g_autofree char *title =
        !block->event                  ? g_strdup("Whole runs")
        : block->unit.per == PER_SHARE ? g_strdup_printf("Share of %s", block->event)
        : g_str_equal(block->event, NAMELESS_EVENT)
            ? g_strdup_printf("Samples per %s", per)
            : g_strdup_printf("%s, %s per %s", block->event, block->unit.noun, per);
    return name_at_point(experiment, title, block->point);
}

const char *code_change_name(CodeChange change)
{
    static const char *const names[] = {NULL, "same", "moved", "changed"};
    return names[change];
}

void set_step(Table *table, const char *address, const char *instruction, const Step *step,
              Syntax syntax)
{
    if (!step->instruction)
        return;
    g_autofree char *text = image_format_instruction(step->image, step->instruction, syntax);
    table_set_whole(table, address, step->instruction->address);
    table_set_text(table, instruction, text);
}
