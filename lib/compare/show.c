/* The tables for people, with the variants side by side. */
#include "compare/comparison.h"

#include "base/text.h"

#include <string.h>

const char *sheet_column(const Comparison *comparison, const char *kind, size_t variant)
{
    return string_pool_printf(comparison->strings, "%s_%zu", kind, variant);
}

const char *figure_text(const Comparison *comparison, double figure, const char *unit)
{
    bool is_share = g_str_equal(unit, "%");
    int decimals = figure > 0 ? 2 - (int)floor(log10(figure)) : 0;
    if (is_share)
        decimals = figure > 0 && figure < 0.005 ? decimals - 2 : 2;
    NumberText text = decimals > 0 || figure > 1e18 ? text_decimal(figure, decimals)
                                                    : text_grouped(llround(figure));
    return string_pool_printf(comparison->strings, "%s%s", text.text, is_share ? "%" : "");
}

static const char *signed_percent(const Comparison *comparison, double ratio, int decimals)
{
    double percent = 100 * (ratio - 1);
    if (percent >= 99999.5)
        return ">+99999";
    return string_pool_printf(comparison->strings, "%s%s", percent < 0 ? "-" : "+",
                              text_decimal(fabs(percent), percent >= 1000 ? 0 : decimals).text);
}

const char *percent_change_text(const Comparison *comparison, double ratio)
{
    return string_pool_printf(comparison->strings, "%s%%", signed_percent(comparison, ratio, 1));
}

const char *change_text(const Comparison *comparison, const Contrast *contrast)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    if (base->centre == 0 && other->centre > 0 && !other->is_bound)
        return "new";
    if (other->centre == 0 && contrast->ratio == 0)
        return "vanished";
    return isnan(contrast->ratio) ? "" : percent_change_text(comparison, contrast->ratio);
}

/* Rounded outwards, and with a decimal near zero, where the sign matters. */
static const char *interval_end(const Comparison *comparison, double ratio,
                                double (*outwards)(double))
{
    double percent = 100 * (ratio - 1), steps = fabs(percent) < 2 ? 10 : 1;
    double rounded = outwards(percent * steps) / steps;
    /* An end that is just short of zero must not seem to reach it. */
    if (rounded == 0 && percent != 0)
        return percent < 0 ? "-0.0" : "+0.0";
    return isnan(ratio) ? "" : signed_percent(comparison, 1 + rounded / 100, steps > 1);
}

static const char *interval_text(const Comparison *comparison, const Contrast *contrast)
{
    if (isnan(contrast->low))
        return NULL;
    return string_pool_printf(comparison->strings, "%s..%s",
                              interval_end(comparison, contrast->low, floor),
                              interval_end(comparison, contrast->high, ceil));
}

Tone contrast_tone(const Contrast *contrast, RowKind kind)
{
    if (!verdict_is_confirmed(contrast->verdict))
        return TONE_PLAIN;
    if (kind == ROW_LEVEL)
        return TONE_HOT;
    return (contrast->verdict == VERDICT_HIGHER) == (kind == ROW_THROUGHPUT) ? TONE_GOOD : TONE_BAD;
}

/* The part of a sheet that fits one table: the baseline, and the variants in a range. */
typedef struct {
    const Comparison *comparison;
    const Sheet *sheet;
    size_t from;
    size_t until;
    bool has_intervals;
    bool has_verdicts; /* in words, for which there is room with one variant */
    bool has_code;
    bool has_locks;
    Table *table;
} Page;

static const char *code_text(const Page *page, const Row *row)
{
    static const char *const words[] = {"", "same", "moved", "changed"};
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_uniform = true;
    CodeChange first = row_code_change(page->comparison, row, page->from);
    for (size_t variant = page->from; variant < page->until; variant++) {
        CodeChange change = row_code_change(page->comparison, row, variant);
        g_string_append_printf(text, "%s%s", text->len ? "/" : "", change ? words[change] : "-");
        is_uniform &= change == first;
    }
    return is_uniform ? words[first] : string_pool_keep(page->comparison->strings, text->str);
}

/* "1/128": the baseline's number of distinct locks, and each variant's. */
static const char *locks_text(const Page *page, const Row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t variant = 0; variant < page->until; variant = MAX(variant + 1, page->from)) {
        unsigned locks = row->contrasts[variant].other.locks;
        g_string_append_printf(text, "%s%s", variant ? "/" : "",
                               locks ? text_grouped(locks).text : "-");
    }
    return string_pool_keep(page->comparison->strings, text->str);
}

static void add_columns(const Page *page)
{
    const Comparison *comparison = page->comparison;
    Table *table = page->table;
    table_add_columns(table, page->sheet->labels, page->sheet->label_count);
    table_add_column(table, (Column){sheet_column(comparison, "figure", 0),
                                     variant_name(comparison, 0), COLUMN_REAL});
    for (size_t variant = page->from; variant < page->until; variant++) {
        table_add_column(table, (Column){sheet_column(comparison, "figure", variant),
                                         variant_name(comparison, variant), COLUMN_REAL});
        table_add_column(
            table, (Column){sheet_column(comparison, "change", variant), "change", COLUMN_CHANGE});
        if (page->has_intervals)
            table_add_column(
                table, (Column){sheet_column(comparison, "interval", variant), "95%", COLUMN_REAL});
    }
    if (page->has_verdicts)
        table_add_column(table, (Column){"verdict"});
    if (page->has_code)
        table_add_column(table, (Column){"code"});
    if (page->has_locks)
        table_add_column(table, (Column){"locks"});
}

static void set_figure(const Page *page, const Row *row, size_t variant)
{
    const Comparison *comparison = page->comparison;
    const Side *side = &row->contrasts[variant].other;
    bool collapses = row->kind == ROW_THROUGHPUT && collapsed_runs(comparison, row->point, variant);
    if (side->runs)
        table_set_printf(page->table, sheet_column(comparison, "figure", variant), "%s%s",
                         side->is_bound ? "below "
                         : collapses    ? "! "
                                        : "",
                         figure_text(comparison, side->centre, row->unit));
}

static void set_contrast(const Page *page, const Row *row, size_t variant)
{
    static const char *const marks[] = {"", "? ", "* ", "* "};
    const Comparison *comparison = page->comparison;
    const Contrast *contrast = &row->contrasts[variant];
    set_figure(page, row, variant);
    table_set_printf(page->table, sheet_column(comparison, "change", variant), "%s%s",
                     page->has_verdicts ? "" : marks[contrast->verdict],
                     change_text(comparison, contrast));
    if (page->has_intervals)
        table_set_text(page->table, sheet_column(comparison, "interval", variant),
                       interval_text(comparison, contrast));
    if (page->has_verdicts && contrast->base.runs && contrast->other.runs)
        table_set_text(page->table, "verdict", verdict_name(contrast->verdict));
}

static void add_row(const Page *page, const Row *row)
{
    Tone tone = TONE_PLAIN;
    for (size_t variant = page->from; variant < page->until; variant++) {
        Tone own = contrast_tone(&row->contrasts[variant], row->kind);
        if (own != TONE_PLAIN)
            tone = tone == TONE_PLAIN || tone == own ? own : TONE_HOT;
    }
    table_add_row(page->table)->tone = tone;
    page->sheet->label(page->comparison, page->table, row);
    set_figure(page, row, 0);
    for (size_t variant = page->from; variant < page->until; variant++)
        set_contrast(page, row, variant);
    if (page->has_code)
        table_set_text(page->table, "code", code_text(page, row));
    if (page->has_locks)
        table_set_text(page->table, "locks", locks_text(page, row));
}

Table *show_sheet(const Comparison *comparison, const Sheet *sheet)
{
    Page page = {comparison, sheet, .until = 1};
    for (size_t i = 0; i < sheet->row_count; i++) {
        const Row *row = sheet->rows->pdata[i];
        for (size_t variant = 1; variant < variant_count(comparison); variant++) {
            page.has_intervals |= !isnan(row->contrasts[variant].low);
            page.has_verdicts |= variant_count(comparison) == 2 && !isnan(row->contrasts[1].chance);
            page.has_locks |=
                row->contrasts[variant].base.locks || row->contrasts[variant].other.locks;
            page.has_code |= row_code_change(comparison, row, variant) != CODE_UNKNOWN;
        }
    }
    do {
        page.from = page.until;
        page.until = MIN(page.from + (page.has_intervals ? 2 : 3), variant_count(comparison));
        page.table = result_add_table(comparison->result, "comparison", FOR_PEOPLE);
        if (sheet->title)
            table_set_title(page.table, "%s%s", sheet->title, page.from > 1 ? ", continued" : "");
        add_columns(&page);
        for (size_t i = 0; i < sheet->row_count; i++)
            add_row(&page, sheet->rows->pdata[i]);
        if (sheet->finish)
            sheet->finish(comparison, page.table, page.from, page.until);
    } while (page.until < variant_count(comparison));
    return page.table;
}

static void label_keys(const Comparison *comparison, Table *table, const Row *row)
{
    for (size_t key = 0; key < comparison->key_count; key++)
        table_set_text(table, comparison->keys[key].name,
                       *row->values[key] ? row->values[key] : "[unknown]");
}

static void label_measure(G_GNUC_UNUSED const Comparison *comparison, Table *table, const Row *row)
{
    size_t noun = strcspn(row->unit, "/");
    bool is_count = g_str_has_prefix(row->unit, "events") || g_str_has_prefix(row->unit, "samples");
    if (row->kind == ROW_THROUGHPUT)
        table_set_text(table, "measure", row->contrasts[0].base.runs > 1 ? "tps, median" : "tps");
    else if (row->kind == ROW_LEVEL || is_count)
        table_set_printf(table, "measure", "%s%s", row->event, row->unit + noun);
    else
        table_set_printf(table, "measure", "%s, %s", row->event, row->unit);
}

const char *block_title(const Comparison *comparison, const Block *block)
{
    StringPool *strings = comparison->strings;
    const char *point = point_name(comparison->experiment, block->point);
    const char *where = string_pool_printf(strings, "%s%s", *point ? " at " : "", point);
    const char *per = comparison->per == PER_SECOND ? "second" : "transaction";
    if (!block->event)
        return string_pool_printf(strings, "Whole runs%s", where);
    if (comparison->per == PER_SHARE)
        return string_pool_printf(strings, "Share of %s%s", block->event, where);
    if (g_str_equal(block->event, NAMELESS_EVENT))
        return string_pool_printf(strings, "Samples per %s%s", per, where);
    return string_pool_printf(strings, "%s, %.*s per %s%s", block->event,
                              (int)strcspn(block->unit, "/"), block->unit, per, where);
}

static void show_block(const Comparison *comparison, const Block *block)
{
    static const Column measure = {"measure", ""};
    bool has_parameters = comparison->experiment->parameters->len;
    /* With parameters, the throughput has a table of its own. */
    if (!block->event && has_parameters && block->shown <= (comparison->throughput->len > 0))
        return;
    Sheet sheet = {
        .title = block_title(comparison, block),
        .labels = block->event ? comparison->keys : &measure,
        .label_count = block->event ? comparison->key_count : 1,
        .rows = block->rows,
        .row_count = block->shown,
        .label = block->event ? label_keys : label_measure,
    };
    Table *table = show_sheet(comparison, &sheet);
    if (!block->event && !has_parameters)
        note_collapses(comparison, table);
    if (block->shown < block->rows->len)
        table_add_note(table, "%zu of %s rows; --limit 0 shows all.", block->shown,
                       text_grouped(block->rows->len).text);
}

void show_blocks(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->blocks->len; i++)
        show_block(comparison, comparison->blocks->pdata[i]);
}

typedef struct {
    bool has_repeats;
    bool lacks_repeats;
    bool has_unconfirmed;
    bool has_sampling_intervals;
    bool has_bounds;
} Legend;

static void survey(const Comparison *comparison, const GPtrArray *rows, size_t count,
                   Legend *legend)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t variant = 1; variant < variant_count(comparison); variant++) {
            const Contrast *contrast = &((Row *)rows->pdata[i])->contrasts[variant];
            legend->has_repeats |= contrast_has_repeats(contrast);
            legend->lacks_repeats |= MIN(contrast->base.runs, contrast->other.runs) == 1;
            legend->has_unconfirmed |= contrast->verdict == VERDICT_UNCONFIRMED;
            legend->has_sampling_intervals |=
                contrast->base.runs + contrast->other.runs == 2 && !isnan(contrast->low);
            legend->has_bounds |= contrast->base.is_bound || contrast->other.is_bound;
        }
    }
}

void show_legend(const Comparison *comparison)
{
    const GPtrArray *tables = comparison->result->tables;
    Table *table = tables->pdata[tables->len - 1];
    bool has_marks = variant_count(comparison) > 2 || comparison->options->annotate;
    Legend legend = {0};
    survey(comparison, comparison->throughput, comparison->throughput->len, &legend);
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        const Block *block = comparison->blocks->pdata[i];
        survey(comparison, block->rows, block->shown, &legend);
    }
    if (legend.has_bounds)
        table_add_note(table, "below: the input stops before this row.");
    if (legend.has_repeats) {
        if (has_marks)
            table_add_note(table, "*: confirmed higher or lower; the rest is unresolved.");
        table_add_note(table,
                       "Verdicts allow for the number of rows; intervals are of each alone.");
    }
    if (legend.has_unconfirmed)
        table_add_note(table,
                       "%sunconfirmed: beyond sampling error, but runs vary by more than that.",
                       has_marks ? "?, " : "");
    if (legend.has_sampling_intervals)
        table_add_note(table, "From one run a side, intervals cover sampling error alone.");
    if (legend.lacks_repeats)
        table_add_note(table, "For a verdict, repeat each variant three times or more%s",
                       comparison->profiled->len
                           ? ": give a directory of runs for each, or use hotlock-sweep."
                           : ".");
}
