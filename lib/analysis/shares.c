#include "analysis/shares.h"

#include "base/string_pool.h"

struct Shares {
    StringPool *names;
    GArray *periods; /* by the id of the name, which is zero for none */
    double whole;
};

Shares *shares_new(void)
{
    Shares *shares = g_new(Shares, 1);
    *shares = (Shares){string_pool_new(), g_array_new(FALSE, TRUE, sizeof(double))};
    return shares;
}

void shares_free(Shares *shares)
{
    g_array_unref(shares->periods);
    string_pool_free(shares->names);
    g_free(shares);
}

void shares_add(Shares *shares, const char *name, double period)
{
    StringId id = string_pool_id(shares->names, name);
    g_array_set_size(shares->periods, MAX(shares->periods->len, id + 1));
    g_array_index(shares->periods, double, id) += period;
    shares->whole += period;
}

static int compare_shares(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    return (b->percent > a->percent) - (b->percent < a->percent);
}

GArray *shares_list(const Shares *shares)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Share));
    for (StringId id = 1; id < shares->periods->len; id++) {
        double period = g_array_index(shares->periods, double, id);
        Share share = {string_pool_text(shares->names, id),
                       period > 0 ? 100 * period / shares->whole : 0};
        g_array_append_val(list, share);
    }
    g_array_sort(list, compare_shares);
    return list;
}
