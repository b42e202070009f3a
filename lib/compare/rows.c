#include "compare/rows.h"

Block *block_new(const Inputs *inputs, const Point *point, const char *event, Unit unit)
{
    Block *block = g_new(Block, 1);
    *block = (Block){variant_count(inputs), point, event, unit};
    block->rows = g_ptr_array_new_with_free_func(g_free);
    block->memory = g_ptr_array_new_with_free_func(g_free);
    return block;
}

void block_free(Block *block)
{
    if (!block)
        return;
    g_ptr_array_unref(block->rows);
    g_ptr_array_unref(block->memory);
    g_free(block);
}

Row *block_add_row(Block *block)
{
    Row *row = g_malloc(sizeof(Row) + block->variants * sizeof(Contrast));
    *row = (Row){ROW_COST, block->point, block->event, block->unit};
    for (size_t variant = 0; variant < block->variants; variant++)
        row->contrasts[variant] =
            (Contrast){.weight = 1, .ratio = NAN, .low = NAN, .high = NAN, .chance = NAN};
    g_ptr_array_add(block->rows, row);
    return row;
}

void row_set_side(const Block *block, Row *row, size_t variant, Side side)
{
    row->contrasts[variant].other = side;
    for (size_t i = 0; variant == 0 && i < block->variants; i++)
        row->contrasts[i].base = side;
}

void block_estimate(const Block *block, size_t from, size_t until, GPtrArray *family)
{
    for (size_t variant = 1; variant < block->variants; variant++) {
        g_autoptr(GPtrArray) contrasts = g_ptr_array_sized_new(until - from);
        for (size_t i = from; i < until; i++)
            g_ptr_array_add(contrasts, &row_in(block, i)->contrasts[variant]);
        contrasts_estimate(contrasts);
        g_ptr_array_extend(family, contrasts, NULL, NULL);
    }
}

/* The stronger verdict comes first, and then the larger change. */
static int compare_contrasts(const Contrast *a, const Contrast *b)
{
    int order = (int)MIN(b->verdict, VERDICT_LOWER) - (int)MIN(a->verdict, VERDICT_LOWER);
    double x = fmax(fabs(a->other.centre - a->base.centre), 0);
    double y = fmax(fabs(b->other.centre - b->base.centre), 0);
    return order ?: (x < y) - (x > y);
}

static const Contrast *most_notable(const Row *row, size_t variants)
{
    const Contrast *best = &row->contrasts[0];
    for (size_t variant = 1; variant < variants; variant++)
        if (compare_contrasts(&row->contrasts[variant], best) < 0)
            best = &row->contrasts[variant];
    return best;
}

static int compare_rows(const void *left, const void *right, void *variants)
{
    return compare_contrasts(most_notable(*(Row *const *)left, *(size_t *)variants),
                             most_notable(*(Row *const *)right, *(size_t *)variants));
}

void block_rank(Block *block)
{
    g_ptr_array_sort_with_data(block->rows, compare_rows, &block->variants);
}
