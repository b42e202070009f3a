/* Reading a result's cells, and writing it out. */
#include "api/handles.h"
#include "base/error.h"
#include "write/cells.h"

#include <math.h>

/* A table as machines see it: without its remarks, and the columns that are only for people. */
struct hl_table {
    const Table *table;
    GArray *rows;
    GPtrArray *columns;
};

static hl_table *table_export(const Table *table)
{
    hl_table *exported = g_new(hl_table, 1);
    *exported = (hl_table){table, g_array_new(FALSE, FALSE, sizeof(size_t)), g_ptr_array_new()};
    for (size_t row = 0; row < table_row_count(table); row++)
        if (!table_style(table, row)->remark)
            g_array_append_val(exported->rows, row);
    for (size_t column = 0; column < table_column_count(table); column++)
        if (column_is_for_machines(table, column))
            g_ptr_array_add(exported->columns, (char *)table_column(table, column)->name);
    return exported;
}

static void exported_table_free(void *data)
{
    hl_table *table = data;
    g_array_unref(table->rows);
    g_ptr_array_unref(table->columns);
    g_free(table);
}

hl_result *result_export(Result *result, FileSet *inputs, bool verbose)
{
    hl_result *exported = g_new(hl_result, 1);
    *exported = (hl_result){result, inputs ? file_set_ref(inputs) : NULL, g_ptr_array_new(),
                            g_ptr_array_new_with_free_func(exported_table_free)};
    for (size_t i = 0; i < diagnostics_count(result->diagnostics); i++)
        if (verbose || diagnostics_at(result->diagnostics, i)->severity != SEVERITY_DETAIL)
            g_ptr_array_add(exported->warnings, diagnostics_at(result->diagnostics, i)->text);
    for (size_t i = 0; i < result->tables->len; i++)
        if (result_table(result, i)->audience != FOR_PEOPLE)
            g_ptr_array_add(exported->tables, table_export(result_table(result, i)));
    return exported;
}

void hl_result_free(hl_result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->tables);
    g_ptr_array_unref(result->warnings);
    file_set_unref(result->inputs);
    result_free(result->result);
    g_free(result);
}

static void *item_or_null(const GPtrArray *items, size_t index)
{
    return index < items->len ? items->pdata[index] : NULL;
}

const char *hl_result_warning(const hl_result *result, size_t index)
{
    return item_or_null(result->warnings, index);
}

bool hl_result_crossed_threshold(const hl_result *result)
{
    return result->result->threshold_crossed;
}

const char *hl_result_undecided(const hl_result *result)
{
    return result->result->undecided;
}

const hl_table *hl_result_table(const hl_result *result, size_t index)
{
    return item_or_null(result->tables, index);
}

bool hl_result_write(const hl_result *result, const hl_options *options, FILE *stream,
                     hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    const char *name = stream == stdout ? "standard output" : "the output";
    return write_result(result->result, &options->style, stream, name, &failure) ||
           error_export(failure, error);
}

static bool save(const hl_result *result, const Style *style, const char *path, GError **error)
{
    g_auto(OutputFile) output = {0};
    return output_file_open(&output, path, result->inputs, error) &&
           write_result(result->result, style, output.stream, path, error) &&
           output_file_commit(&output, error);
}

bool hl_result_save(const hl_result *result, const hl_options *options, const char *path,
                    hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    return save(result, &options->style, path, &failure) || error_export(failure, error);
}

const char *hl_table_name(const hl_table *table)
{
    return table->table->name;
}

size_t hl_table_rows(const hl_table *table)
{
    return table->rows->len;
}

const char *hl_table_column(const hl_table *table, size_t index)
{
    return item_or_null(table->columns, index);
}

const char *hl_table_text(const hl_table *table, size_t row, const char *column)
{
    int index = table_find_column(table->table, column);
    if (index < 0 || row >= table->rows->len || !column_is_for_machines(table->table, index))
        return NULL;
    NumberText room;
    return string_pool_keep(
        table->table->strings,
        cell_for_machines(table->table, g_array_index(table->rows, size_t, row), index, &room));
}

double hl_table_number(const hl_table *table, size_t row, const char *column)
{
    int index = table_find_column(table->table, column);
    if (index < 0 || row >= table->rows->len)
        return NAN;
    const Cell *cell = table_cell(table->table, g_array_index(table->rows, size_t, row), index);
    if (!cell->has_number)
        return NAN;
    return column_is_real(table_column(table->table, index)) ? cell->real : (double)cell->whole;
}
