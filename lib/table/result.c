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
    if (result->timeline)
        g_ptr_array_unref(result->timeline->breakdowns);
    g_free(result->timeline);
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

static void breakdown_free(void *data)
{
    Breakdown *breakdown = data;
    table_free(breakdown->table);
    g_array_unref(breakdown->sums);
    g_free(breakdown);
}

PageTimeline *page_timeline_new(uint32_t first, uint32_t interval, uint32_t count)
{
    PageTimeline *timeline = g_new(PageTimeline, 1);
    *timeline = (PageTimeline){first, interval, count,
                               .breakdowns = g_ptr_array_new_with_free_func(breakdown_free)};
    return timeline;
}

Breakdown *page_timeline_add_breakdown(PageTimeline *timeline, const char *name)
{
    Breakdown *breakdown = g_new(Breakdown, 1);
    *breakdown =
        (Breakdown){table_new(name, FOR_PEOPLE), g_array_new(FALSE, TRUE, sizeof(SliceSum))};
    g_ptr_array_add(timeline->breakdowns, breakdown);
    return breakdown;
}

uint32_t page_timeline_slice(const PageTimeline *timeline, uint32_t time)
{
    if (timeline->count == 1 || time < timeline->first)
        return 0;
    return MIN((time - timeline->first) / timeline->interval, timeline->count - 1);
}

uint32_t page_timeline_slice_named(const PageTimeline *timeline, const char *value)
{
    return page_timeline_slice(timeline, (uint32_t)llround(g_ascii_strtod(value, NULL) * 1e3));
}

SliceSum *breakdown_add_row(Breakdown *breakdown, const PageTimeline *timeline)
{
    table_add_row(breakdown->table);
    g_array_set_size(breakdown->sums, breakdown->sums->len + timeline->count);
    return breakdown_row(breakdown, timeline, table_row_count(breakdown->table) - 1);
}

SliceSum *breakdown_row(const Breakdown *breakdown, const PageTimeline *timeline, size_t row)
{
    return &g_array_index(breakdown->sums, SliceSum, row * timeline->count);
}
