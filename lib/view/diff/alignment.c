/* A function's aligned instructions for people, with those that are cold and alike folded. */
#include "view/diff/cells.h"
#include "view/diff/parts.h"

enum { CONTEXT_ROWS = 2 };

/* An instruction is shown unfolded if it has this much of its function's cost. */
#define NOTABLE_SHARE 0.01

static void show_row(const DiffView *view, Table *table, const AlignedRow *row, Unit unit)
{
    const Contrast *contrast = &row->contrast;
    table_add_row(table)->tone =
        contrast->weight > 0 ? contrast_tone(contrast, ROW_COST) : TONE_FAINT;
    if (contrast->base.centre > 0)
        table_set_text(table, "base", figure_text(view->strings, contrast->base.centre, unit));
    if (contrast->other.centre > 0)
        table_set_text(table, "value", figure_text(view->strings, contrast->other.centre, unit));
    if (contrast->verdict != VERDICT_UNRESOLVED)
        table_set_printf(table, "change", "%s %s",
                         verdict_is_confirmed(contrast->verdict) ? "*" : "?",
                         change_text(view->strings, contrast));
    table_set_text(table, "match",
                   !row->base.instruction    ? "+"
                   : !row->other.instruction ? "-"
                                             : NULL);
    set_step(table, "address", "instruction", row->other.instruction ? &row->other : &row->base,
             view->inputs->query.syntax);
}

/* Which rows to unfold: those that cost or differ, with their neighbours. */
static bool *rows_to_show(const Alignment *alignment, bool is_full)
{
    double notable = NOTABLE_SHARE * fmax(alignment->totals[0], alignment->totals[1]);
    bool *is_shown = g_new0(bool, alignment->count + CONTEXT_ROWS + 1);
    for (size_t i = 0; i < alignment->count; i++) {
        const AlignedRow *row = &alignment->rows[i];
        double cost = fmax(row->contrast.base.centre, row->contrast.other.centre);
        bool differs = !row->base.instruction || !row->other.instruction;
        if (is_full || differs || row->contrast.verdict || (cost > 0 && cost >= notable))
            for (size_t near = i - MIN(i, CONTEXT_ROWS); near <= i + CONTEXT_ROWS; near++)
                is_shown[near] = true;
    }
    is_shown[alignment->count] = true;
    return is_shown;
}

void show_alignment(const DiffView *view, const Alignment *alignment, bool is_full)
{
    const char *base = variant_name(view->inputs, 0);
    const char *other = variant_name(view->inputs, alignment->variant);
    const Column columns[] = {
        {"base", base, COLUMN_REAL},         {"value", other, COLUMN_REAL},
        {"change", .type = COLUMN_CHANGE},   {"match", ""},
        {"address", .type = COLUMN_ADDRESS}, {"instruction"},
    };
    Unit unit = alignment->block->unit;
    Table *table = result_add_table(view->result, "alignment", FOR_PEOPLE);
    table->layout = LAYOUT_LISTING;
    table_set_title(table, "%s: %s, blamed", alignment->function,
                    block_title(view->inputs->experiment, alignment->block));
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    g_autofree bool *is_shown = rows_to_show(alignment, is_full);
    for (size_t row = 0; row < alignment->count;) {
        size_t folded = 0;
        while (!is_shown[row + folded])
            folded++;
        if (folded > 1)
            table_add_remark(table, "... %zu cold instructions, alike in both", folded)->tone =
                TONE_FAINT;
        else
            show_row(view, table, &alignment->rows[row], unit);
        row += MAX(folded, 1);
    }
    table_add_row(table);
    table_set_text(table, "base", figure_text(view->strings, alignment->totals[0], unit));
    table_set_text(table, "value", figure_text(view->strings, alignment->totals[1], unit));
    table_set_text(table, "instruction", "in all");
    if (alignment->unpaired[0] || alignment->unpaired[1])
        table_add_note(table, "-: only in %s (%zu). +: only in %s (%zu).", base,
                       alignment->unpaired[0], other, alignment->unpaired[1]);
    else
        table_add_note(table, "The code is the same, but for addresses and registers.");
}
