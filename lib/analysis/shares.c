#include "analysis/shares.h"

#include "base/string_pool.h"

#include <math.h>
#include <string.h>

enum { MOST_SHOWN = 3, LEAST_PERCENT = 2 };

typedef struct {
    const char *name;
    double weight;
} Share;

struct Shares {
    StringPool *names;
    GArray *list; /* by the id of the name, which is zero for none */
    double whole;
};

Shares *shares_new(void)
{
    Shares *shares = g_new(Shares, 1);
    *shares = (Shares){string_pool_new(), g_array_new(FALSE, TRUE, sizeof(Share))};
    return shares;
}

void shares_free(Shares *shares)
{
    g_array_unref(shares->list);
    string_pool_free(shares->names);
    g_free(shares);
}

void shares_add(Shares *shares, const char *name, double weight)
{
    StringId id = string_pool_id(shares->names, name);
    if (id >= shares->list->len)
        g_array_set_size(shares->list, id + 1);
    Share *share = &g_array_index(shares->list, Share, id);
    *share = (Share){string_pool_text(shares->names, id), share->weight + weight};
    shares->whole += weight;
}

unsigned shares_count(const Shares *shares)
{
    return string_pool_count(shares->names) - 1;
}

static int compare_shares(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    return (b->weight > a->weight) - (b->weight < a->weight) ?: strcmp(a->name, b->name);
}

static char *list_largest(const Shares *shares, unsigned most, gboolean with_percentages)
{
    unsigned count = shares_count(shares);
    if (!count)
        return NULL;
    g_autofree Share *sorted =
        g_memdup2(&g_array_index(shares->list, Share, 1), count * sizeof(Share));
    qsort(sorted, count, sizeof(Share), compare_shares);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, most); i++) {
        int percent = shares->whole > 0 ? (int)lround(100 * sorted[i].weight / shares->whole) : 0;
        if (with_percentages && i && percent < LEAST_PERCENT)
            break;
        g_string_append_printf(text, "%s%s", i ? ", " : "", sorted[i].name);
        if (with_percentages)
            g_string_append_printf(text, " %d%%", percent);
    }
    if (!with_percentages && count > most)
        g_string_append(text, ", ...");
    return g_string_free(text, FALSE);
}

char *shares_text(const Shares *shares)
{
    return list_largest(shares, MOST_SHOWN, TRUE);
}

char *shares_names(const Shares *shares, unsigned most)
{
    return list_largest(shares, most, FALSE);
}
