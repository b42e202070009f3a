/* The tables for machines, with a row for each key and variant but the baseline. */
#include "compare/comparison.h"

/* The point's columns always come after `event`, or first where there is none. */
static size_t first_point_column(const Table *table)
{
    return g_str_equal(table_column(table, 0)->name, "event");
}

void add_point_columns(const Comparison *comparison, Table *table)
{
    static const char *const taken[] = {
        "event",    "variant", "base",  "value",       "change",    "low",  "high", "verdict",
        "unit",     "code",    "run",   "presence",    "runs",      "min",  "max",  "peak",
        "baseline", "tps",     "stack", "value_below", "collapsed", "kind", "line", "file",
        "address",  "symbol",  "match", "instruction", "locks",     NULL};
    const GPtrArray *parameters = comparison->experiment->parameters;
    for (size_t i = 0; i < parameters->len; i++) {
        const char *name = parameters->pdata[i];
        bool clashes = g_strv_contains(taken, name) || g_str_has_prefix(name, "base_");
        for (size_t key = 0; key < comparison->key_count; key++)
            clashes |= g_str_equal(name, comparison->keys[key].name);
        g_autofree char *column = g_strconcat(clashes ? "parameter_" : "", name, NULL);
        table_add_column(table, (Column){column});
    }
}

void set_point_cells(Table *table, const Point *point)
{
    for (size_t i = 0; point->values[i]; i++)
        table_set_text(table, table_column(table, first_point_column(table) + i)->name,
                       point->values[i]);
}

void add_contrast_columns(Table *table)
{
    static const Column columns[] = {
        {"variant"},
        {"base", .type = COLUMN_REAL},
        {"value", .type = COLUMN_REAL},
        {"change", .type = COLUMN_CHANGE},
        {"low", .type = COLUMN_CHANGE},
        {"high", .type = COLUMN_CHANGE},
        {"verdict"},
    };
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
}

static double exact_centre(const Side *side)
{
    return side->is_bound ? NAN : side->centre;
}

void set_contrast_cells(Table *table, const char *variant, const Contrast *contrast)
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

static void tabulate_row(const Comparison *comparison, Table *table, const Row *row, size_t variant)
{
    static const char *const codes[] = {NULL, "same", "moved", "changed"};
    const Contrast *contrast = &row->contrasts[variant];
    table_add_row(table);
    table_set_text(table, "event", row->event);
    set_point_cells(table, row->point);
    for (size_t key = 0; key < comparison->key_count; key++)
        table_set_text(table, comparison->keys[key].name, row->values[key]);
    set_contrast_cells(table, variant_name(comparison, variant), contrast);
    table_set_text(table, "unit", row->unit);
    table_set_text(table, "code", codes[row_code_change(comparison, row, variant)]);
    if (contrast->base.locks)
        table_set_whole(table, "base_locks", contrast->base.locks);
    if (contrast->other.locks)
        table_set_whole(table, "locks", contrast->other.locks);
    table_set_text(table, "presence", row->values[0] ? presence(contrast) : NULL);
    table_set_real(table, "base_below", contrast->base.is_bound ? contrast->base.centre : NAN);
    table_set_real(table, "value_below", contrast->other.is_bound ? contrast->other.centre : NAN);
}

void tabulate_blocks(const Comparison *comparison)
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
    Table *table = result_add_table(comparison->result, "diff", FOR_MACHINES);
    table_add_column(table, (Column){"event"});
    add_point_columns(comparison, table);
    table_add_columns(table, comparison->keys, comparison->key_count);
    add_contrast_columns(table);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        const Block *block = comparison->blocks->pdata[i];
        for (size_t row = 0; row < block->shown; row++)
            for (size_t variant = 1; variant < variant_count(comparison); variant++)
                tabulate_row(comparison, table, block->rows->pdata[row], variant);
    }
}

static void tabulate_stack(const Comparison *comparison, Table *table, const Row *row)
{
    for (size_t variant = 1; variant < variant_count(comparison); variant++) {
        const Contrast *contrast = &row->contrasts[variant];
        if (!(contrast->base.centre + contrast->other.centre > 0))
            continue;
        table_add_row(table);
        table_set_text(table, "event", row->event);
        set_point_cells(table, row->point);
        table_set_text(table, "stack", row->values[0]);
        table_set_text(table, "variant", variant_name(comparison, variant));
        table_set_real(table, "base", exact_centre(&contrast->base));
        table_set_real(table, "value", exact_centre(&contrast->other));
        table_set_text(table, "unit", row->unit);
    }
}

void tabulate_stacks(const Comparison *comparison)
{
    static const Column columns[] = {{"stack"},
                                     {"variant"},
                                     {"base", .type = COLUMN_REAL},
                                     {"value", .type = COLUMN_REAL},
                                     {"unit"}};
    const Digest *baseline = comparison->builds[0].digest;
    if (!comparison->events->len || !baseline->stacks->len)
        return;
    Table *table = result_add_table(comparison->result, "stacks", FOR_MACHINES);
    table_add_column(table, (Column){"event"});
    add_point_columns(comparison, table);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < comparison->blocks->len; i++) {
        const Block *block = comparison->blocks->pdata[i];
        g_autoptr(Block) stacks =
            block->event ? block_of_tallies(comparison, block->point, block->event, true) : NULL;
        for (size_t row = 0; stacks && row < stacks->rows->len; row++)
            tabulate_stack(comparison, table, stacks->rows->pdata[row]);
    }
}
