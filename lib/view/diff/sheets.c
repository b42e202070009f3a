/* The tables for people, with the variants side by side. */
#include "base/text.h"
#include "view/diff/cells.h"
#include "view/diff/parts.h"

enum { MOST_RUNS_IN_NOTE = 12 };

/* The part of a block that fits one table: the baseline, and the variants in a range. */
typedef struct {
    const DiffView *view;
    const Block *block;
    size_t from;
    size_t until;
    bool has_intervals;
    bool has_verdicts; /* in words, for which there is room with one variant */
    bool has_code;
    bool has_locks;
    Table *table;
} Sheet;

/* The name of a column of which there are several, such as a variant's "figure". */
static const char *nth(const Sheet *sheet, const char *kind, size_t index)
{
    return string_pool_printf(sheet->view->strings, "%s_%zu", kind, index);
}

/* A row has one tone for all its variants. The page gives each change its own, from this column. */
static const char *tone_column(const Sheet *sheet, size_t variant)
{
    return string_pool_printf(sheet->view->strings, "%s_tone", nth(sheet, "change", variant));
}

static const char *code_text(const Sheet *sheet, const Row *row)
{
    const Builds *builds = &sheet->view->comparison->builds;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_uniform = true;
    CodeChange first = code_change(builds, row, sheet->from);
    for (size_t variant = sheet->from; variant < sheet->until; variant++) {
        CodeChange change = code_change(builds, row, variant);
        g_string_append_printf(text, "%s%s", text->len ? "/" : "", code_change_name(change) ?: "-");
        is_uniform &= change == first;
    }
    return is_uniform ? code_change_name(first) : string_pool_keep(sheet->view->strings, text->str);
}

/* "1/128": the baseline's number of distinct locks, and each variant's. */
static const char *locks_text(const Sheet *sheet, const Row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t variant = 0; variant < sheet->until; variant = MAX(variant + 1, sheet->from)) {
        unsigned locks = row->contrasts[variant].other.locks;
        g_string_append_printf(text, "%s%s", variant ? "/" : "",
                               locks ? text_grouped(locks).text : "-");
    }
    return string_pool_keep(sheet->view->strings, text->str);
}

/* Rows are labelled with their point, their keys' values, or what they measure. */
static void add_columns(const Sheet *sheet)
{
    const Inputs *inputs = sheet->view->inputs;
    const GPtrArray *parameters = inputs->experiment->parameters;
    Table *table = sheet->table;
    for (size_t i = 0; !sheet->block->point && i < parameters->len; i++)
        table_add_column(table, (Column){nth(sheet, "parameter", i), parameters->pdata[i]});
    if (sheet->block->key)
        table_add_column(table, (Column){sheet->block->key->name});
    for (size_t i = 0; sheet->block->event && !sheet->block->key && i < inputs->key_count; i++)
        table_add_column(table, (Column){inputs->keys[i]->name});
    if (!table_column_count(table))
        table_add_column(table, (Column){"measure", ""});
    table_add_column(table,
                     (Column){nth(sheet, "figure", 0), variant_name(inputs, 0), COLUMN_REAL});
    for (size_t i = sheet->from; i < sheet->until; i++) {
        table_add_column(table,
                         (Column){nth(sheet, "figure", i), variant_name(inputs, i), COLUMN_REAL});
        table_add_column(table, (Column){nth(sheet, "change", i), "change", COLUMN_CHANGE});
        table_add_column(table, (Column){tone_column(sheet, i), NULL, COLUMN_ID, FOR_MACHINES});
        if (sheet->has_intervals)
            table_add_column(table, (Column){nth(sheet, "interval", i), "95%", COLUMN_REAL});
    }
    if (sheet->has_verdicts)
        table_add_column(table, (Column){"verdict"});
    if (sheet->has_code)
        table_add_column(table, (Column){"code"});
    if (sheet->has_locks)
        table_add_column(table, (Column){"locks"});
}

/* A level or a count needs no noun: "vmstat idle" and "cycles/txn", but "task-clock, ns/txn". */
static const char *measure_text(StringPool *strings, const Row *row)
{
    if (row->kind == ROW_THROUGHPUT)
        return row->contrasts[0].base.runs > 1 ? "tps, median" : "tps";
    if (row->kind == ROW_LEVEL || g_str_equal(row->unit.noun, "events") ||
        g_str_equal(row->unit.noun, "samples"))
        return unit_text(strings, (Unit){row->event, row->unit.per});
    return string_pool_printf(strings, "%s, %s", row->event, unit_text(strings, row->unit));
}

static void set_labels(const Sheet *sheet, const Row *row)
{
    Table *table = sheet->table;
    for (size_t i = 0; !sheet->block->point && row->point->values[i]; i++)
        table_set_text(table, table_column(table, i)->name, row->point->values[i]);
    for (size_t i = 0; i < MOST_KEYS && row->subject.values[i]; i++)
        table_set_text(table, table_column(table, i)->name,
                       *row->subject.values[i] ? row->subject.values[i] : "[unknown]");
    if (sheet->block->point && !sheet->block->event)
        table_set_text(table, "measure", measure_text(sheet->view->strings, row));
}

static void set_figure(const Sheet *sheet, const Row *row, size_t variant)
{
    const Throughput *throughput = &sheet->view->comparison->throughput;
    const Side *side = &row->contrasts[variant].other;
    bool collapses =
        row->kind == ROW_THROUGHPUT && spread_at(throughput, row->point->index, variant)->collapsed;
    if (side->runs)
        table_set_printf(sheet->table, nth(sheet, "figure", variant), "%s%s",
                         side->is_bound ? "below "
                         : collapses    ? "! "
                                        : "",
                         figure_text(sheet->view->strings, side->centre, row->unit));
}

static void set_contrast(const Sheet *sheet, const Row *row, size_t variant)
{
    static const char *const marks[] = {"", "? ", "* ", "* "};
    const Contrast *contrast = &row->contrasts[variant];
    set_figure(sheet, row, variant);
    table_set_whole(sheet->table, tone_column(sheet, variant), contrast_tone(contrast, row->kind));
    table_set_printf(sheet->table, nth(sheet, "change", variant), "%s%s",
                     sheet->has_verdicts ? "" : marks[contrast->verdict],
                     change_text(sheet->view->strings, contrast));
    if (sheet->has_intervals)
        table_set_text(sheet->table, nth(sheet, "interval", variant),
                       interval_text(sheet->view->strings, contrast));
    if (sheet->has_verdicts && contrast->base.runs && contrast->other.runs)
        table_set_text(sheet->table, "verdict", verdict_name(contrast->verdict));
}

static void add_row(const Sheet *sheet, const Row *row)
{
    Tone tone = TONE_PLAIN;
    for (size_t variant = sheet->from; variant < sheet->until; variant++) {
        Tone own = contrast_tone(&row->contrasts[variant], row->kind);
        if (own != TONE_PLAIN)
            tone = tone == TONE_PLAIN || tone == own ? own : TONE_HOT;
    }
    table_add_row(sheet->table)->tone = tone;
    set_labels(sheet, row);
    set_figure(sheet, row, 0);
    for (size_t variant = sheet->from; variant < sheet->until; variant++)
        set_contrast(sheet, row, variant);
    if (sheet->has_code)
        table_set_text(sheet->table, "code", code_text(sheet, row));
    if (sheet->has_locks)
        table_set_text(sheet->table, "locks", locks_text(sheet, row));
}

/* Two rows, for each variant's highest median and the point that has it. */
static void add_peaks(const Sheet *sheet)
{
    const Throughput *throughput = &sheet->view->comparison->throughput;
    StringPool *strings = sheet->view->strings;
    Table *table = sheet->table;
    double base = peak_throughput(throughput, 0, 0);
    table_add_row(table);
    table_set_text(table, table_column(table, 0)->name, "peak");
    for (size_t i = 0; i < sheet->until; i = MAX(i + 1, sheet->from)) {
        double peak = peak_throughput(throughput, 0, i);
        if (!isnan(peak))
            table_set_text(table, nth(sheet, "figure", i), text_figure(peak, false).text);
        if (!isnan(peak) && i > 0 && base > 0)
            table_set_text(table, nth(sheet, "change", i), ratio_text(strings, peak / base));
    }
    table_add_row(table);
    table_set_text(table, table_column(table, 0)->name, "peak at");
    for (size_t i = 0; i < sheet->until; i = MAX(i + 1, sheet->from)) {
        const Row *peak = spread_at(throughput, 0, i)->peak;
        g_autofree char *values = peak ? g_strjoinv(",", peak->point->values) : NULL;
        table_set_text(table, nth(sheet, "figure", i), values);
    }
}

/* Returns the last of the tables that it took to fit the variants. */
static Table *show_block(const DiffView *view, const Block *block, const char *title)
{
    Sheet sheet = {view, block, .until = 1};
    size_t shown = rows_shown(view, block);
    for (size_t i = 0; i < shown; i++) {
        const Row *row = row_in(block, i);
        for (size_t variant = 1; variant < block->variants; variant++) {
            const Contrast *contrast = &row->contrasts[variant];
            sheet.has_intervals |= !isnan(contrast->low);
            sheet.has_verdicts |= block->variants == 2 && !isnan(contrast->chance);
            sheet.has_locks |= contrast->base.locks || contrast->other.locks;
            sheet.has_code |= code_change(&view->comparison->builds, row, variant) != CODE_UNKNOWN;
        }
    }
    do {
        sheet.from = sheet.until;
        sheet.until = MIN(sheet.from + (sheet.has_intervals ? 2 : 3), block->variants);
        sheet.table = result_add_table(view->result, "comparison", FOR_PEOPLE);
        table_set_title(sheet.table, "%s%s", title, sheet.from > 1 ? ", continued" : "");
        add_columns(&sheet);
        for (size_t i = 0; i < shown; i++)
            add_row(&sheet, row_in(block, i));
        if (!block->point && shown > 1 && !view->inputs->experiment->has_cases)
            add_peaks(&sheet);
    } while (sheet.until < block->variants);
    if (shown < block->rows->len)
        table_add_note(sheet.table, "%zu of %s rows; --limit 0 shows all.", shown,
                       text_grouped(block->rows->len).text);
    return sheet.table;
}

static void note_collapse(Table *table, const char *name, const Spread *spread)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(spread->collapsed, MOST_RUNS_IN_NOTE); i++)
        g_string_append_printf(list, "%s%s", i ? "; " : "",
                               text_figure(spread->values[i], false).text);
    table_add_note(table, "! %s: %zu of %zu runs collapsed from %s to %s%s", name,
                   spread->collapsed, spread->count, text_figure(spread->usual, false).text,
                   list->str, spread->collapsed > MOST_RUNS_IN_NOTE ? "; ..." : "");
}

static void note_collapses(const DiffView *view, Table *table)
{
    const Experiment *experiment = view->inputs->experiment;
    for (size_t point = 0; point < experiment->points->len; point++) {
        for (size_t variant = 0; variant < variant_count(view->inputs); variant++) {
            const Spread *spread = spread_at(&view->comparison->throughput, point, variant);
            const char *name = variant_name(view->inputs, variant);
            if (spread->collapsed)
                note_collapse(table, name_at_point(experiment, name, point_at(experiment, point)),
                              spread);
        }
    }
}

static const char *throughput_title(const Experiment *experiment)
{
    for (size_t i = 0; i < experiment->cells->len; i++)
        if (((GPtrArray *)experiment->cells->pdata[i])->len > 1)
            return "Transactions a second, median of the runs";
    return "Transactions a second";
}

/* Each table of locks goes before that of the functions, for the same event and point. */
static void show_locks(const DiffView *view, const Block *functions)
{
    for (size_t i = 0; i < view->comparison->locks->len; i++) {
        const Block *block = view->comparison->locks->pdata[i];
        if (block->point == functions->point && block->event == functions->event)
            show_block(view, block,
                       string_pool_printf(view->strings, "Locks: %s",
                                          block_title(view->inputs->experiment, block)));
    }
}

void show_comparison(const DiffView *view)
{
    const Experiment *experiment = view->inputs->experiment;
    const Block *throughput = view->comparison->throughput.block;
    bool is_throughput_apart = experiment->parameters->len && throughput->rows->len;
    if (is_throughput_apart)
        note_collapses(view, show_block(view, throughput, throughput_title(experiment)));
    for (size_t i = 0; i < view->comparison->blocks->len; i++) {
        const Block *block = view->comparison->blocks->pdata[i];
        if (is_throughput_apart && !block->event && block->rows->len == 1)
            continue;
        show_locks(view, block);
        Table *table = show_block(view, block, block_title(experiment, block));
        if (!is_throughput_apart && !block->event)
            note_collapses(view, table);
    }
}

typedef struct {
    bool has_repeats;
    bool lacks_repeats;
    bool has_unconfirmed;
    bool has_sampling_intervals;
    bool has_bounds;
} Legend;

static void survey(const DiffView *view, const Block *block, Legend *legend)
{
    for (size_t i = 0; i < rows_shown(view, block); i++) {
        for (size_t variant = 1; variant < block->variants; variant++) {
            const Contrast *contrast = &row_in(block, i)->contrasts[variant];
            legend->has_repeats |= contrast_has_repeats(contrast);
            legend->lacks_repeats |= MIN(contrast->base.runs, contrast->other.runs) == 1;
            legend->has_unconfirmed |= contrast->verdict == VERDICT_UNCONFIRMED;
            legend->has_sampling_intervals |=
                contrast->base.runs + contrast->other.runs == 2 && !isnan(contrast->low);
            legend->has_bounds |= contrast->base.is_bound || contrast->other.is_bound;
        }
    }
}

void show_legend(const DiffView *view, Table *table)
{
    const Comparison *comparison = view->comparison;
    bool has_marks = variant_count(view->inputs) > 2 || comparison->alignments;
    Legend legend = {0};
    survey(view, comparison->throughput.block, &legend);
    for (size_t i = 0; i < comparison->blocks->len; i++)
        survey(view, comparison->blocks->pdata[i], &legend);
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
                       comparison->events.names->len
                           ? ": give a directory of runs for each, or use hotlock-sweep."
                           : ".");
}
