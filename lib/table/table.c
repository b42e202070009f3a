#include "table/table.h"

#include <math.h>
#include <string.h>

/* Formats the arguments after `format` into the table's pool. */
#define KEEP_FORMATTED(table, format)                                                              \
    ({                                                                                             \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        g_autofree char *formatted = g_strdup_vprintf(format, arguments);                          \
        va_end(arguments);                                                                         \
        string_pool_keep((table)->strings, formatted);                                             \
    })

void topic_set_key(Topic *topic, const char *key, const char *value)
{
    if (value)
        topic->where = g_environ_setenv(topic->where, key, value, TRUE);
}

void topic_set_fact(Topic *topic, const char *name, const char *value)
{
    if (value)
        topic->facts = g_environ_setenv(topic->facts, name, value, TRUE);
}

void topic_clear(Topic *topic)
{
    g_strfreev(topic->where);
    g_strfreev(topic->facts);
}

static void style_clear(void *style)
{
    topic_clear(&((RowStyle *)style)->topic);
}

Table *table_new(const char *name, Audience audience)
{
    Table *table = g_new(Table, 1);
    *table = (Table){
        .audience = audience,
        .strings = string_pool_new(),
        .columns = g_array_new(FALSE, FALSE, sizeof(Column)),
        .cells = g_array_new(FALSE, TRUE, sizeof(Cell)),
        .styles = g_array_new(FALSE, TRUE, sizeof(RowStyle)),
        .notes = g_ptr_array_new(),
        .note_topics = g_array_new(FALSE, TRUE, sizeof(Topic)),
    };
    g_array_set_clear_func(table->styles, style_clear);
    g_array_set_clear_func(table->note_topics, (GDestroyNotify)topic_clear);
    table->name = string_pool_keep(table->strings, name);
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_array_unref(table->note_topics);
    g_ptr_array_unref(table->notes);
    g_array_unref(table->styles);
    g_array_unref(table->cells);
    g_array_unref(table->columns);
    string_pool_free(table->strings);
    g_free(table);
}

void table_set_title(Table *table, const char *format, ...)
{
    table->title = KEEP_FORMATTED(table, format);
}

Topic *table_add_note(Table *table, const char *format, ...)
{
    g_ptr_array_add(table->notes, (char *)KEEP_FORMATTED(table, format));
    g_array_set_size(table->note_topics, table->notes->len);
    return &g_array_index(table->note_topics, Topic, table->notes->len - 1);
}

void table_add_column(Table *table, Column column)
{
    g_assert(table_row_count(table) == 0);
    column.heading =
        string_pool_keep(table->strings, column.heading ? column.heading : column.name);
    column.name = string_pool_keep(table->strings, column.name);
    g_array_append_val(table->columns, column);
}

void table_add_columns(Table *table, const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
}

RowStyle *table_add_row(Table *table)
{
    g_array_set_size(table->cells, table->cells->len + table->columns->len);
    g_array_set_size(table->styles, table->styles->len + 1);
    return &g_array_index(table->styles, RowStyle, table->styles->len - 1);
}

RowStyle *table_add_remark(Table *table, const char *format, ...)
{
    RowStyle *style = table_add_row(table);
    style->remark = KEEP_FORMATTED(table, format);
    return style;
}

Topic *table_topic(Table *table)
{
    return &g_array_index(table->styles, RowStyle, table->styles->len - 1).topic;
}

int table_find_column(const Table *table, const char *name)
{
    for (size_t i = 0; i < table_column_count(table); i++)
        if (strcmp(table_column(table, i)->name, name) == 0)
            return (int)i;
    return -1;
}

static Cell *last_cell(Table *table, const char *name)
{
    int column = table_find_column(table, name);
    g_assert(column >= 0 && table_row_count(table) > 0);
    return (Cell *)table_cell(table, table_row_count(table) - 1, column);
}

void table_set_text(Table *table, const char *column, const char *text)
{
    last_cell(table, column)->text = text && *text ? string_pool_keep(table->strings, text) : NULL;
}

void table_set_printf(Table *table, const char *column, const char *format, ...)
{
    table_set_text(table, column, KEEP_FORMATTED(table, format));
}

void table_set_whole(Table *table, const char *column, uint64_t whole)
{
    Cell *cell = last_cell(table, column);
    cell->whole = whole;
    cell->has_number = true;
}

void table_set_real(Table *table, const char *column, double real)
{
    Cell *cell = last_cell(table, column);
    cell->real = real;
    cell->has_number = isfinite(real);
}
