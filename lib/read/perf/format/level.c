/* The data source of a memory sample: which level of the hierarchy served it. */
#include "profile/levels.h"
#include "read/perf/format/sample.h"

enum { LEVEL_SHIFT = 5, SNOOP_SHIFT = 19, NUMBER_SHIFT = 33, REMOTE_SHIFT = 37 };
enum { MORE_SNOOP_SHIFT = 38, HOPS_SHIFT = 43, SNOOP_FORWARDED = 1 << 0, SNOOP_PEER = 1 << 1 };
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
        g_string_append_printf(name, "%s%s", source >> REMOTE_SHIFT & 1 ? LEVEL_REMOTE " " : "",
                               level);
        return;
    }
    for (size_t bit = 0; bit < G_N_ELEMENTS(by_bit); bit++)
        if (source >> (LEVEL_SHIFT + FIRST_LEVEL_BIT + bit) & 1)
            g_string_append_printf(name, "%s%s", name->len ? " or " : "", by_bit[bit]);
}

static void append_notes(GString *name, uint64_t source)
{
    static const char *const distances[8] = {NULL, LEVEL_SAME_NODE, LEVEL_OTHER_NODE,
                                             LEVEL_OTHER_SOCKET, LEVEL_OTHER_BOARD};
    const char *notes[] = {
        source >> SNOOP_SHIFT & SNOOP_MODIFIED ? LEVEL_MODIFIED : NULL,
        source >> MORE_SNOOP_SHIFT & SNOOP_PEER ? LEVEL_PEER : NULL,
        source >> MORE_SNOOP_SHIFT & SNOOP_FORWARDED ? LEVEL_FORWARDED : NULL,
        distances[source >> HOPS_SHIFT & 7],
    };
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        if (notes[i])
            g_string_append_printf(name, "%s%s", count++ ? ", " : " (", notes[i]);
    g_string_append(name, count ? ")" : "");
}

char *level_name(uint64_t data_source)
{
    GString *name = g_string_new(NULL);
    append_levels(name, data_source);
    /* Of data from another chip, Arm says only that a peer sent it. */
    if (name->len == 0 && data_source >> MORE_SNOOP_SHIFT & SNOOP_PEER)
        g_string_append(name, data_source >> REMOTE_SHIFT & 1 ? LEVEL_REMOTE : "cache");
    if (name->len == 0)
        return g_string_free(name, TRUE);
    uint64_t level = data_source >> LEVEL_SHIFT;
    g_string_append(name, (level & LEVEL_MISS) && !(level & LEVEL_HIT) ? " miss" : " hit");
    append_notes(name, data_source);
    return g_string_free(name, FALSE);
}
