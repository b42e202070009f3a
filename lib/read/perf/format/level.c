/* The data source of a memory sample: which level of the hierarchy served it. */
#include "read/perf/format/sample.h"

enum { LEVEL_SHIFT = 5, SNOOP_SHIFT = 19, NUMBER_SHIFT = 33, REMOTE_SHIFT = 37 };
enum { LEVEL_HIT = 1 << 1, LEVEL_MISS = 1 << 2, FIRST_LEVEL_BIT = 3, SNOOP_MODIFIED = 1 << 4 };

/* Newer kernels give a number; older ones only a bit for each level. */
static const char *const numbered[16] = {
    [1] = "L1",     [2] = "L2",   [3] = "L3",       [4] = "L4",    [5] = "L2 MHB",
    [6] = "MSC",    [7] = "L0",   [8] = "uncached", [9] = "CXL",   [10] = "I/O",
    [11] = "cache", [12] = "LFB", [13] = "RAM",     [14] = "PMEM",
};
static const char *const by_bit[] = {
    "L1",         "LFB",          "L2",           "L3",  "RAM",      "remote RAM",
    "remote RAM", "remote cache", "remote cache", "I/O", "uncached",
};

static void append_levels(GString *name, uint64_t source)
{
    const char *level = numbered[source >> NUMBER_SHIFT & 15];
    if (level) {
        g_string_append_printf(name, "%s%s", source >> REMOTE_SHIFT & 1 ? "remote " : "", level);
        return;
    }
    for (size_t bit = 0; bit < G_N_ELEMENTS(by_bit); bit++)
        if (source >> (LEVEL_SHIFT + FIRST_LEVEL_BIT + bit) & 1)
            g_string_append_printf(name, "%s%s", name->len ? " or " : "", by_bit[bit]);
}

char *level_name(uint64_t data_source)
{
    GString *name = g_string_new(NULL);
    append_levels(name, data_source);
    if (name->len == 0)
        return g_string_free(name, TRUE);
    uint64_t level = data_source >> LEVEL_SHIFT;
    g_string_append(name, (level & LEVEL_MISS) && !(level & LEVEL_HIT) ? " miss" : " hit");
    if (data_source >> SNOOP_SHIFT & SNOOP_MODIFIED)
        g_string_append(name, " (HITM)");
    return g_string_free(name, FALSE);
}
