/* A result as the page reads it. data.js describes the shape. */
#include "write/cells.h"
#include "write/html/html.h"

/* The tables for machines that the page draws. */
static const char *const drawn[] = {"functions",  "code", "links",    "cards", "facts",
                                    "throughput", "runs", "episodes", "legend"};

static const char *const tones[] = {NULL, "faint", "hot", "good", "bad"};

static json_t *lines_of(const GPtrArray *lines)
{
    json_t *array = json_array();
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(array, json_from_text(lines->pdata[i]));
    return array;
}

/* A cell has a tone of its own if there is a column for that: "change_1_tone" for "change_1". */
static json_t *cell_tones(const Table *table, size_t row, const GArray *columns)
{
    json_t *found = NULL;
    for (guint i = 0; i < columns->len; i++) {
        const char *name = table_column(table, g_array_index(columns, size_t, i))->name;
        g_autofree char *tone_name = g_strconcat(name, "_tone", NULL);
        int column = table_find_column(table, tone_name);
        if (column < 0)
            continue;
        found = found ?: json_object();
        json_object_set_new(found, name,
                            json_string(tones[table_cell(table, row, column)->whole] ?: ""));
    }
    return found;
}

static json_t *row_for_people(const Table *table, size_t row, const GArray *columns)
{
    const RowStyle *style = table_style(table, row);
    json_t *cells = json_array();
    for (guint i = 0; i < columns->len && !style->remark; i++) {
        g_autofree char *text = cell_for_people(table, row, g_array_index(columns, size_t, i));
        json_array_append_new(cells, json_string(text));
    }
    return json_pack("{so ss* so* so* so*}", "cells", cells, "tone", tones[style->tone], "tones",
                     cell_tones(table, row, columns), "depth",
                     style->depth ? json_integer(style->depth) : NULL, "remark",
                     style->remark ? json_from_text(style->remark) : NULL);
}

static json_t *column_for_people(const Column *column)
{
    static const char *const types[] = {"text", "count",   "id",    "address",
                                        "real", "percent", "change"};
    return json_pack("{so so ss}", "name", json_from_text(column->name), "heading",
                     json_from_text(column->heading), "type", types[column->type]);
}

static json_t *table_for_people(const Table *table)
{
    static const char *const layouts[] = {"columns", "tree", "listing"};
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(size_t));
    json_t *columns = json_array(), *rows = json_array();
    for (size_t column = 0; column < table_column_count(table); column++) {
        if (!column_is_for_people(table, column))
            continue;
        g_array_append_val(shown, column);
        json_array_append_new(columns, column_for_people(table_column(table, column)));
    }
    for (size_t row = 0; row < table_row_count(table); row++)
        json_array_append_new(rows, row_for_people(table, row, shown));
    return json_pack("{ss so ss so so so}", "name", table->name, "title",
                     json_from_text(table->title ?: ""), "layout", layouts[table->layout],
                     "columns", columns, "rows", rows, "notes", lines_of(table->notes));
}

/* Only source may have several lines. */
static json_t *packed_text(const Column *column, const char *text, StringPool *names)
{
    g_auto(GStrv) lines =
        g_strsplit(text ?: "", "\n", g_str_equal(column->name, "source") ? -1 : 1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = text_printable(raw);
    }
    g_autofree char *printable = g_strjoinv("\n", lines);
    return json_integer(string_pool_id(names, printable));
}

/* Text is an index into `names`, and the empty cells at the end are left off. */
static json_t *packed_row(const Table *table, size_t row, StringPool *names)
{
    size_t count = table_column_count(table);
    while (count > 0 && !table_cell(table, row, count - 1)->has_number &&
           !table_cell(table, row, count - 1)->text)
        count--;
    json_t *cells = json_array();
    for (size_t column = 0; column < count; column++) {
        const char *text = table_cell(table, row, column)->text;
        json_array_append_new(cells, table_column(table, column)->type == COLUMN_TEXT
                                         ? packed_text(table_column(table, column), text, names)
                                         : json_from_cell(table, row, column));
    }
    return cells;
}

static json_t *packed_table(const Table *table, StringPool *names)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t column = 0; column < table_column_count(table); column++)
        json_array_append_new(columns, column_for_people(table_column(table, column)));
    for (size_t row = 0; row < table_row_count(table); row++)
        json_array_append_new(rows, packed_row(table, row, names));
    return json_pack("{so so so}", "columns", columns, "rows", rows, "notes",
                     lines_of(table->notes));
}

static json_t *breakdowns_of(const PageTimeline *timeline, StringPool *names)
{
    json_t *breakdowns = json_object();
    for (guint i = 0; timeline && i < timeline->breakdowns->len; i++) {
        const Breakdown *breakdown = timeline->breakdowns->pdata[i];
        json_t *packed = packed_table(breakdown->table, names), *sums = json_array();
        for (size_t row = 0; row < table_row_count(breakdown->table); row++)
            json_array_append_new(
                sums, html_sums(breakdown_row(breakdown, timeline, row), timeline->count));
        json_object_set_new(packed, "sums", sums);
        json_object_set_new(breakdowns, breakdown->table->name, packed);
    }
    return breakdowns;
}

static json_t *warnings_of(const Diagnostics *diagnostics)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < diagnostics_count(diagnostics); i++)
        if (diagnostics_at(diagnostics, i)->severity != SEVERITY_DETAIL)
            json_array_append_new(warnings, json_from_text(diagnostics_at(diagnostics, i)->text));
    return warnings;
}

static json_t *names_of(const StringPool *names)
{
    json_t *array = json_array();
    for (StringId id = 0; id < string_pool_count(names); id++)
        json_array_append_new(array, json_string(string_pool_text(names, id)));
    return array;
}

json_t *html_data(const Result *result)
{
    g_autoptr(StringPool) names = string_pool_new();
    json_t *tables = json_array(), *packed = json_object();
    for (size_t i = 0; i < result->tables->len; i++)
        if (result_table(result, i)->audience != FOR_MACHINES)
            json_array_append_new(tables, table_for_people(result_table(result, i)));
    for (size_t i = 0; i < G_N_ELEMENTS(drawn); i++) {
        const Table *table = result_find_table(result, drawn[i]);
        if (table && table->audience == FOR_MACHINES)
            json_object_set_new(packed, drawn[i], packed_table(table, names));
    }
    json_t *flames = html_flames(result, names);
    json_t *breakdowns = breakdowns_of(result->timeline, names);
    return json_pack("{ss ss so so so so so so so so}", "command", result->command, "version",
                     HOTLOCK_VERSION, "summary", lines_of(result->summary), "warnings",
                     warnings_of(result->diagnostics), "tables", tables, "packed", packed, "flames",
                     flames, "edges", html_edges(result->timeline), "breakdowns", breakdowns,
                     "names", names_of(names));
}
