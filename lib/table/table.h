/* Columns and rows: what every query gives and every output format writes. */
#pragma once

#include "base/string_pool.h"

#include <stdbool.h>

typedef enum {
    COLUMN_TEXT,
    COLUMN_COUNT,   /* a whole number, grouped in thousands for people */
    COLUMN_ID,      /* a whole number that is a name: a pid, a line */
    COLUMN_ADDRESS, /* a whole number in hexadecimal */
    COLUMN_REAL,
    COLUMN_PERCENT,
    COLUMN_CHANGE, /* a percentage that shows its sign */
} ColumnType;

/* Text, markdown and html are for people. tsv and csv write the first table for machines. */
typedef enum {
    FOR_ALL,
    FOR_PEOPLE,
    FOR_MACHINES,
} Audience;

typedef struct {
    const char *name;    /* for machines, and promised for ever */
    const char *heading; /* for people, if it is not the name */
    ColumnType type;
    Audience audience;
} Column;

/*
 * A cell is empty, or holds what its column's type says. A cell of numbers may hold `text` as
 * well, or only: people see that in place of the number ("below 0.53%"), and machines never do.
 */
typedef struct {
    const char *text;
    union {
        uint64_t whole;
        double real;
    };
    bool has_number;
} Cell;

typedef enum {
    LAYOUT_COLUMNS,
    LAYOUT_TREE,    /* the last column for people is indented by each row's depth */
    LAYOUT_LISTING, /* code: spaces matter, and the rows must stay in order */
} Layout;

typedef enum {
    TONE_PLAIN,
    TONE_FAINT,
    TONE_HOT,
    TONE_GOOD,
    TONE_BAD,
    /* No row has these, but lines of text do. */
    TONE_TITLE,
    TONE_HEADING,
    TONE_SOURCE,
} Tone;

/* What a row or a note is about, so that a browser can go on from it. See hl_text_fact(). */
typedef struct {
    char **where; /* KEY=VALUE for each key, which chooses just its samples; or NULL */
    char **facts; /* NAME=VALUE, or NULL */
} Topic;

/* These do nothing if `value` is NULL. */
void topic_set_key(Topic *topic, const char *key, const char *value);
void topic_set_fact(Topic *topic, const char *name, const char *value);

void topic_clear(Topic *topic);

/* How a row is shown to people. */
typedef struct {
    uint16_t depth; /* in a tree; for a remark, the column that it starts under */
    Tone tone;
    /* A row with a remark has no cells: it is a line of its own, which machines do not get. */
    const char *remark;
    Topic topic;
} RowStyle;

typedef struct {
    const char *name;  /* for machines */
    const char *title; /* for people, or NULL */
    Audience audience;
    Layout layout;
    StringPool *strings;
    GArray *columns;
    GArray *cells;
    GArray *styles;
    GPtrArray *notes; /* lines for people, shown below the rows */
    GArray *note_topics;
} Table;

/* The table copies every string that it is given. */
Table *table_new(const char *name, Audience audience);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_set_title(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
Topic *table_add_note(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Columns come before the first row. */
void table_add_column(Table *table, Column column);
void table_add_columns(Table *table, const Column *columns, size_t count);

/* Starts a row of empty cells. The style may be changed until the next row starts. */
RowStyle *table_add_row(Table *table);
RowStyle *table_add_remark(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* That of the last row. */
Topic *table_topic(Table *table);

/* These fill the named cell of the last row. NULL text, or a real that is not finite, is empty. */
void table_set_text(Table *table, const char *column, const char *text);
void table_set_printf(Table *table, const char *column, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void table_set_whole(Table *table, const char *column, uint64_t whole);
void table_set_real(Table *table, const char *column, double real);

/* The index of a column, or -1. */
int table_find_column(const Table *table, const char *name);

static inline size_t table_column_count(const Table *table)
{
    return table->columns->len;
}

static inline size_t table_row_count(const Table *table)
{
    return table->styles->len;
}

static inline const Column *table_column(const Table *table, size_t column)
{
    return &g_array_index(table->columns, Column, column);
}

static inline const RowStyle *table_style(const Table *table, size_t row)
{
    return &g_array_index(table->styles, RowStyle, row);
}

static inline const Cell *table_cell(const Table *table, size_t row, size_t column)
{
    return &g_array_index(table->cells, Cell, row * table_column_count(table) + column);
}

static inline bool column_is_real(const Column *column)
{
    return column->type >= COLUMN_REAL;
}
