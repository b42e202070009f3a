/* The results of a comparison: rows with a figure for each variant, in blocks. */
#pragma once

#include "compare/scale.h"

typedef enum {
    ROW_COST,       /* of a profile, or a counter: less is better */
    ROW_THROUGHPUT, /* more is better */
    ROW_LEVEL,      /* neither, such as idle time */
} RowKind;

/* What a row of a profile is about. It is all NULL in a row for whole runs. */
typedef struct {
    const char *values[MOST_KEYS];
    const char *function;      /* that the values name, or NULL */
    const char *const *frames; /* as in one of its tallies */
    const char *image;         /* where most of its cost is */
    bool spans_images;
} Subject;

/* Its point, event and values identify it. Equal texts have equal addresses. */
typedef struct {
    RowKind kind;
    const Point *point;
    const char *event; /* or for whole runs what was measured: "tps", "all cycles", a counter */
    Unit unit;
    Subject subject;
    bool is_total;        /* the throughput, or all of an event */
    Contrast contrasts[]; /* by variant, so the first has the baseline on both sides */
} Row;

/* The rows of one event at one point, those for whole runs there, or the throughput at each. */
typedef struct {
    size_t variants;
    const Point *point; /* NULL for the throughput */
    const char *event;  /* NULL for whole runs */
    Unit unit;
    const Key *key; /* stack or lock, if its rows go by that and not by the query's keys */
    GPtrArray *rows;
    GPtrArray *memory; /* what the Sides point to */
} Block;

Block *block_new(const Inputs *inputs, const Point *point, const char *event, Unit unit);
void block_free(Block *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_free)

/* A row of costs with the block's point, event and unit, and as yet no figures. */
Row *block_add_row(Block *block);
void row_set_side(const Block *block, Row *row, size_t variant, Side side);

/* Estimates rows that were measured alike, and adds their contrasts to those decided together. */
void block_estimate(const Block *block, size_t from, size_t until, GPtrArray *family);

/* Verdicts first, then by the size of the change. */
void block_rank(Block *block);

static inline Row *row_in(const Block *block, size_t index)
{
    return g_ptr_array_index(block->rows, index);
}
