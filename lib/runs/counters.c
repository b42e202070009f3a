#include "runs/counters.h"

enum { MOST_COUNTERS = 256 };

static void counter_clear(void *data)
{
    Counter *counter = data;
    g_free(counter->name);
    g_free(counter->unit);
}

GArray *counters_new(void)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    g_array_set_clear_func(counters, counter_clear);
    return counters;
}

Counter *counters_find(const GArray *counters, const char *name)
{
    for (size_t i = 0; counters && i < counters->len; i++)
        if (g_str_equal(g_array_index(counters, Counter, i).name, name))
            return &g_array_index(counters, Counter, i);
    return NULL;
}

Counter *counters_get(GArray *counters, const char *name, const char *unit)
{
    Counter *known = counters_find(counters, name);
    if (known || counters->len == MOST_COUNTERS)
        return known;
    Counter counter = {g_strdup(name), g_strdup(unit), NAN, NAN, NAN};
    g_array_append_val(counters, counter);
    return &g_array_index(counters, Counter, counters->len - 1);
}
