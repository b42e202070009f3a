/* The parts of a diff's result. Each adds tables or lines for what a comparison found. */
#pragma once

#include "compare/comparison.h"
#include "table/result.h"

typedef struct {
    const Comparison *comparison;
    const Inputs *inputs; /* the comparison's */
    size_t row_limit;
    size_t lock_limit;
    StringPool *strings;
    Result *result;
} DiffView;

static inline size_t rows_shown(const DiffView *view, const Block *block)
{
    size_t limit = block->key ? view->lock_limit : view->row_limit;
    return block->event ? MIN(block->rows->len, limit) : block->rows->len;
}

/* summary.c */
void summarise_variants(const DiffView *view);

/* tables.c: for machines */
void tabulate_blocks(const DiffView *view);
void tabulate_locks(const DiffView *view);
void tabulate_throughput(const DiffView *view);
void tabulate_runs(const DiffView *view);
void tabulate_stacks(const DiffView *view);
void tabulate_alignments(const DiffView *view);

/* sheets.c and alignment.c: for people. The legend is notes for `table`. */
void show_comparison(const DiffView *view);
void show_alignment(const DiffView *view, const Alignment *alignment, bool is_full);
void show_legend(const DiffView *view, Table *table);
