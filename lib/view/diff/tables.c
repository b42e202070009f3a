/* The tables for machines, with a row for each variant but the baseline. */
#include "view/diff/cells.h"
#include "view/diff/parts.h"

static const Column contrast_columns[] = {
    {"variant"},
    {"base", .type = COLUMN_REAL},
    {"value", .type = COLUMN_REAL},
    {"change", .type = COLUMN_CHANGE},
    {"low", .type = COLUMN_CHANGE},
    {"high", .type = COLUMN_CHANGE},
    {"verdict"},
};

/* A parameter's own name, unless another column may have that. */
static const char *parameter_column(const DiffView *view, size_t parameter)
{
    static const char *const taken[] = {
        "event",    "variant", "base",  "value",       "change",    "low",  "high", "verdict",
        "unit",     "code",    "run",   "presence",    "runs",      "min",  "max",  "peak",
        "baseline", "tps",     "stack", "value_below", "collapsed", "kind", "line", "file",
        "address",  "symbol",  "match", "instruction", "locks",     NULL};
    const char *name = view->inputs->experiment->parameters->pdata[parameter];
    bool clashes = g_strv_contains(taken, name) ||
                   (view->comparison->locks->len && g_str_equal(name, key_lock.name)) ||
                   g_str_has_prefix(name, "base_");
    for (size_t key = 0; key < view->inputs->key_count; key++)
        clashes |= g_str_equal(name, view->inputs->keys[key]->name);
    return clashes ? string_pool_printf(view->strings, "parameter_%s", name) : name;
}

/* Every table starts with the event, if it has one, and the point. */
static Table *start_table(const DiffView *view, const char *name, bool has_event)
{
    Table *table = result_add_table(view->result, name, FOR_MACHINES);
    if (has_event)
        table_add_column(table, (Column){"event"});
    for (size_t i = 0; i < view->inputs->experiment->parameters->len; i++)
        table_add_column(table, (Column){parameter_column(view, i)});
    return table;
}

static void start_row(Table *table, const char *event, const Point *point)
{
    table_add_row(table);
    if (event)
        table_set_text(table, "event", event);
    for (size_t i = 0; point->values[i]; i++)
        table_set_text(table, table_column(table, event ? i + 1 : i)->name, point->values[i]);
}

static double exact_centre(const Side *side)
{
    return side->is_bound ? NAN : side->centre;
}

static void set_contrast(Table *table, const char *variant, const Contrast *contrast)
{
    table_set_text(table, "variant", variant);
    table_set_real(table, "base", exact_centre(&contrast->base));
    table_set_real(table, "value", exact_centre(&contrast->other));
    table_set_real(table, "change", 100 * (contrast->ratio - 1));
    table_set_real(table, "low", 100 * (contrast->low - 1));
    table_set_real(table, "high", 100 * (contrast->high - 1));
    table_set_text(table, "verdict", verdict_name(contrast->verdict));
}

static const char *presence(const Contrast *contrast)
{
    const Side *base = &contrast->base, *other = &contrast->other;
    if (base->is_bound || other->is_bound)
        return "below";
    if (base->centre == 0 && other->centre > 0)
        return "new";
    return base->centre > 0 && other->centre == 0 ? "vanished" : NULL;
}

static void tabulate_row(const DiffView *view, Table *table, const Key *only, const Row *row,
                         size_t variant)
{
    const Contrast *contrast = &row->contrasts[variant];
    start_row(table, row->event, row->point);
    for (size_t key = 0; key < (only ? 1 : view->inputs->key_count); key++)
        table_set_text(table, (only ?: view->inputs->keys[key])->name, row->subject.values[key]);
    set_contrast(table, variant_name(view->inputs, variant), contrast);
    table_set_text(table, "unit", unit_text(view->strings, row->unit));
    table_set_text(table, "code",
                   code_change_name(code_change(&view->comparison->builds, row, variant)));
    if (contrast->base.locks)
        table_set_whole(table, "base_locks", contrast->base.locks);
    if (contrast->other.locks)
        table_set_whole(table, "locks", contrast->other.locks);
    table_set_text(table, "presence", row->subject.values[0] ? presence(contrast) : NULL);
    table_set_real(table, "base_below", contrast->base.is_bound ? contrast->base.centre : NAN);
    table_set_real(table, "value_below", contrast->other.is_bound ? contrast->other.centre : NAN);
}

/* `only` is the one key of the blocks, or NULL for those of the query. */
static void add_blocks(const DiffView *view, const char *name, const GPtrArray *blocks,
                       const Key *only)
{
    static const Column columns[] = {
        {"unit"},
        {"code"},
        {"presence"},
        {"base_below", .type = COLUMN_REAL},
        {"value_below", .type = COLUMN_REAL},
        {"base_locks", .type = COLUMN_COUNT},
        {"locks", .type = COLUMN_COUNT},
    };
    Table *table = start_table(view, name, true);
    for (size_t key = 0; key < (only ? 1 : view->inputs->key_count); key++)
        table_add_column(table, (Column){(only ?: view->inputs->keys[key])->name});
    table_add_columns(table, contrast_columns, G_N_ELEMENTS(contrast_columns));
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < blocks->len; i++) {
        const Block *block = blocks->pdata[i];
        for (size_t row = 0; row < rows_shown(view, block); row++)
            for (size_t variant = 1; variant < block->variants; variant++)
                tabulate_row(view, table, only, row_in(block, row), variant);
    }
}

void tabulate_blocks(const DiffView *view)
{
    add_blocks(view, "diff", view->comparison->blocks, NULL);
}

void tabulate_locks(const DiffView *view)
{
    if (view->comparison->locks->len)
        add_blocks(view, "locks", view->comparison->locks, &key_lock);
}

static void set_spread(Table *table, const Spread *spread, bool is_base)
{
    table_set_whole(table, is_base ? "base_runs" : "runs", spread->count);
    table_set_whole(table, is_base ? "base_collapsed" : "collapsed", spread->collapsed);
    if (!spread->count)
        return;
    table_set_real(table, is_base ? "base_min" : "min", spread->values[0]);
    table_set_real(table, is_base ? "base_max" : "max", spread->values[spread->count - 1]);
}

void tabulate_throughput(const DiffView *view)
{
    static const Column columns[] = {
        {"runs", .type = COLUMN_COUNT},      {"collapsed", .type = COLUMN_COUNT},
        {"min", .type = COLUMN_REAL},        {"max", .type = COLUMN_REAL},
        {"peak", .type = COLUMN_REAL},       {"baseline"},
        {"base_runs", .type = COLUMN_COUNT}, {"base_collapsed", .type = COLUMN_COUNT},
        {"base_min", .type = COLUMN_REAL},   {"base_max", .type = COLUMN_REAL},
    };
    const Throughput *throughput = &view->comparison->throughput;
    size_t variants = throughput->block->variants;
    Table *table = start_table(view, "throughput", true);
    table_add_columns(table, contrast_columns, G_N_ELEMENTS(contrast_columns));
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t point = 0; point < throughput->block->rows->len; point++) {
        const Row *row = row_in(throughput->block, point);
        /* A variant that stands alone is its own baseline. */
        for (size_t variant = variants > 1; variant < variants; variant++) {
            const Contrast *contrast = &row->contrasts[variant];
            if (!contrast->base.runs && !contrast->other.runs)
                continue;
            start_row(table, row->event, row->point);
            set_contrast(table, variant_name(view->inputs, variant), contrast);
            set_spread(table, spread_at(throughput, point, variant), false);
            set_spread(table, spread_at(throughput, point, 0), true);
            table_set_text(table, "baseline", variant_name(view->inputs, 0));
            table_set_real(table, "peak", peak_throughput(throughput, point, variant));
        }
    }
}

void tabulate_runs(const DiffView *view)
{
    static const Column columns[] = {
        {"variant"}, {"run"}, {"tps", .type = COLUMN_REAL}, {"collapsed", .type = COLUMN_COUNT}};
    const GPtrArray *cells = view->inputs->experiment->cells;
    Table *table = start_table(view, "runs", false);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t cell = 0; cell < cells->len; cell++) {
        const GPtrArray *runs = cells->pdata[cell];
        for (size_t i = 0; i < runs->len; i++) {
            const Run *run = run_at(runs, i);
            if (isnan(run->figures.score.throughput))
                continue;
            start_row(table, NULL, run->point);
            table_set_text(table, "variant", run->variant->name);
            table_set_text(table, "run", run->name);
            table_set_real(table, "tps", run->figures.score.throughput);
            table_set_whole(table, "collapsed", has_collapsed(&view->comparison->throughput, run));
        }
    }
}

static void tabulate_stack(const DiffView *view, Table *table, const Row *row)
{
    for (size_t variant = 1; variant < variant_count(view->inputs); variant++) {
        const Contrast *contrast = &row->contrasts[variant];
        if (!(contrast->base.centre + contrast->other.centre > 0))
            continue;
        start_row(table, row->event, row->point);
        table_set_text(table, "stack", row->subject.values[0]);
        table_set_text(table, "variant", variant_name(view->inputs, variant));
        table_set_real(table, "base", exact_centre(&contrast->base));
        table_set_real(table, "value", exact_centre(&contrast->other));
        table_set_text(table, "unit", unit_text(view->strings, row->unit));
    }
}

/* The same stacks as calls in a tree, for flame graphs. */
static void add_stacks(const DiffView *view, const Block *stacks)
{
    CallTree *tree = view->result->compared_calls;
    g_autofree uint32_t *calls = g_new(uint32_t, stacks->rows->len);
    for (size_t i = 0; i < stacks->rows->len; i++)
        calls[i] = row_call(&view->comparison->builds, row_in(stacks, i), tree);
    g_autoptr(GString) point = g_string_new(NULL);
    for (size_t i = 0; stacks->point->values[i]; i++)
        g_string_append_printf(point, "%s%s=%s", i ? ", " : "", parameter_column(view, i),
                               stacks->point->values[i]);
    for (size_t variant = 1; variant < stacks->variants; variant++) {
        StackHeading heading = {
            string_pool_keep(tree->strings, stacks->event),
            string_pool_keep(tree->strings, point->str),
            string_pool_keep(tree->strings, variant_name(view->inputs, variant)),
            unit_text(tree->strings, stacks->unit),
        };
        for (size_t i = 0; i < stacks->rows->len; i++) {
            const Contrast *contrast = &row_in(stacks, i)->contrasts[variant];
            ComparedStack stack = {heading, calls[i], fmax(exact_centre(&contrast->base), 0),
                                   fmax(exact_centre(&contrast->other), 0)};
            if (contrast->base.centre + contrast->other.centre > 0)
                g_array_append_val(view->result->compared_stacks, stack);
        }
    }
}

void tabulate_stacks(const DiffView *view)
{
    static const Column columns[] = {{"stack"},
                                     {"variant"},
                                     {"base", .type = COLUMN_REAL},
                                     {"value", .type = COLUMN_REAL},
                                     {"unit"}};
    const Comparison *comparison = view->comparison;
    const GArray *base =
        comparison->events.names->len ? view->inputs->firsts[0].digest->stacks : NULL;
    if (!base || !base->len)
        return;
    Table *table = start_table(view, "stacks", true);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    view->result->compared_calls = call_tree_new_empty();
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        const Block *block = comparison->blocks->pdata[i];
        if (!block->event)
            continue;
        g_autoptr(Block) stacks = block_of_tallies(&comparison->builds, &comparison->scale,
                                                   block->point, block->event, &key_stack);
        for (size_t row = 0; row < stacks->rows->len; row++)
            tabulate_stack(view, table, row_in(stacks, row));
        add_stacks(view, stacks);
    }
}

void tabulate_alignments(const DiffView *view)
{
    static const Column columns[] = {
        {"symbol"},           {"base_address", .type = COLUMN_ADDRESS},
        {"base_instruction"}, {"address", .type = COLUMN_ADDRESS},
        {"instruction"},      {"match"},
    };
    Syntax syntax = view->inputs->query.syntax;
    Table *table = start_table(view, "instructions", true);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_add_columns(table, contrast_columns, G_N_ELEMENTS(contrast_columns));
    table_add_column(table, (Column){"unit"});
    for (size_t i = 0; i < view->comparison->alignments->len; i++) {
        const Alignment *alignment = view->comparison->alignments->pdata[i];
        for (size_t at = 0; at < alignment->count; at++) {
            const AlignedRow *row = &alignment->rows[at];
            start_row(table, alignment->block->event, alignment->block->point);
            table_set_text(table, "symbol", alignment->function);
            set_step(table, "base_address", "base_instruction", &row->base, syntax);
            set_step(table, "address", "instruction", &row->other, syntax);
            table_set_text(table, "match",
                           !row->base.instruction    ? "added"
                           : !row->other.instruction ? "removed"
                                                     : "same");
            set_contrast(table, variant_name(view->inputs, alignment->variant), &row->contrast);
            table_set_text(table, "unit", unit_text(view->strings, alignment->block->unit));
        }
    }
}
