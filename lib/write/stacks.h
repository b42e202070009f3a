/* Reading the tables that WANT_STACKS adds to a report. */
#pragma once

#include "analysis/extras/extras.h"

typedef struct {
    const Table *events;
    const Table *frames;
    const Table *calls;
    const Table *leaves;
} Stacks;

/* What follows the last frame or call. */
#define NO_ROW SIZE_MAX

/* Their `leaves` are NULL if the result has none. */
static inline Stacks stacks_of(const Result *result)
{
    return (Stacks){result_find_table(result, "events"), result_find_table(result, "frames"),
                    result_find_table(result, "calls"), result_find_table(result, "leaves")};
}

static inline const char *text_at(const Table *table, size_t row, size_t column)
{
    return table_cell(table, row, column)->text ?: "";
}

static inline uint64_t whole_at(const Table *table, size_t row, size_t column)
{
    return table_cell(table, row, column)->whole;
}

/* The row that a cell refers to. */
static inline size_t row_at(const Table *table, size_t row, size_t column)
{
    return table_cell(table, row, column)->has_number ? whole_at(table, row, column) : NO_ROW;
}

static inline const char *event_name(const Stacks *stacks, size_t event)
{
    return text_at(stacks->events, event, EVENT_NAME);
}

static inline bool event_has_unit(const Stacks *stacks, size_t event, const char *unit)
{
    return g_str_equal(text_at(stacks->events, event, EVENT_UNIT), unit);
}

/* The events that have leaves, as size_t, in order. */
static inline GArray *stacks_events(const Stacks *stacks)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t leaf = 0; leaf < table_row_count(stacks->leaves); leaf++) {
        size_t event = row_at(stacks->leaves, leaf, LEAF_EVENT);
        if (leaf == 0 || event != row_at(stacks->leaves, leaf - 1, LEAF_EVENT))
            g_array_append_val(events, event);
    }
    return events;
}
