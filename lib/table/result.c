#include "table/result.h"

Result *result_new(const char *command)
{
    Result *result = g_new(Result, 1);
    *result = (Result){
        .command = command,
        .summary = g_ptr_array_new_with_free_func(g_free),
        .tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free),
        .compared_stacks = g_array_new(FALSE, FALSE, sizeof(ComparedStack)),
        .diagnostics = diagnostics_new(),
    };
    return result;
}

void result_free(Result *result)
{
    if (!result)
        return;
    diagnostics_free(result->diagnostics);
    call_tree_free(result->call_tree);
    call_tree_free(result->compared_calls);
    g_array_unref(result->compared_stacks);
    g_ptr_array_unref(result->tables);
    g_ptr_array_unref(result->summary);
    g_free(result->undecided);
    g_free(result);
}

void result_summarise(Result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(result->summary, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

Table *result_add_table(Result *result, const char *name, Audience audience)
{
    Table *table = table_new(name, audience);
    g_ptr_array_add(result->tables, table);
    return table;
}

const Table *result_find_table(const Result *result, const char *name)
{
    for (size_t i = 0; i < result->tables->len; i++)
        if (g_str_equal(result_table(result, i)->name, name))
            return result_table(result, i);
    return NULL;
}
