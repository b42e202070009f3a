#include "compare/lock_rows.h"

/* Every pair is tried, so only a run's costliest locks are. The rest go by their labels. */
enum { MOST_MATCHED = 256 };

typedef struct {
    const LockTraits *own, *known;
    double likeness;
} Pair;

typedef struct {
    StringPool *strings;
    GPtrArray *known;   /* the LockTraits of each lock's first run */
    GHashTable *labels; /* the label for each LockTraits that has been matched */
    GHashTable *in_use; /* those labels */
} Matcher;

static size_t common_takers(const LockTraits *a, const LockTraits *b)
{
    size_t common = 0;
    for (size_t i = 0; i < a->taker_count; i++)
        for (size_t k = 0; k < b->taker_count; k++)
            common += a->takers[i] == b->takers[k];
    return common;
}

/* Zero unless they may be one lock. A rare taker can be missing from either. */
static double likeness(const LockTraits *a, const LockTraits *b)
{
    if ((a->is_named && b->is_named) || !a->taker_count || !b->taker_count)
        return a->label == b->label ? 2 : 0;
    size_t common = common_takers(a, b), all = a->taker_count + b->taker_count - common;
    if (a->family != b->family ||
        (common < MIN(a->taker_count, b->taker_count) && 2 * common < all))
        return 0;
    return (double)common / (double)all + 0.002 * (a->page_offset == b->page_offset) +
           0.001 * (a->label == b->label);
}

static int compare_pairs(const void *left, const void *right)
{
    const Pair *a = left, *b = right;
    return (a->likeness < b->likeness) - (a->likeness > b->likeness);
}

static void add_known(Matcher *matcher, const LockTraits *lock)
{
    const char *label = lock->label;
    for (unsigned number = 2;
         lock->taker_count && !lock->is_named && g_hash_table_contains(matcher->in_use, label);
         number++)
        label = string_pool_printf(matcher->strings, "%s (%u)", lock->label, number);
    g_hash_table_add(matcher->in_use, (char *)label);
    g_hash_table_insert(matcher->labels, (void *)lock, (char *)label);
    g_ptr_array_add(matcher->known, (void *)lock);
}

/* The likest pairs go first, and no two locks of a run become one. */
static void match_run(Matcher *matcher, const GPtrArray *locks)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    for (guint i = 0; i < locks->len; i++) {
        for (guint k = 0; k < matcher->known->len; k++) {
            Pair pair = {locks->pdata[i], matcher->known->pdata[k]};
            if ((pair.likeness = likeness(pair.own, pair.known)) > 0)
                g_array_append_val(pairs, pair);
        }
    }
    g_array_sort(pairs, compare_pairs);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (!g_hash_table_contains(matcher->labels, pair->own) &&
            g_hash_table_add(taken, (void *)pair->known))
            g_hash_table_insert(matcher->labels, (void *)pair->own,
                                g_hash_table_lookup(matcher->labels, pair->known));
    }
    for (guint i = 0; i < locks->len; i++)
        if (!g_hash_table_contains(matcher->labels, locks->pdata[i]))
            add_known(matcher, locks->pdata[i]);
}

static void match_tallies(Matcher *matcher, GArray *tallies, size_t key)
{
    g_autoptr(GPtrArray) locks = g_ptr_array_new();
    for (guint i = 0; i < tallies->len && locks->len < MOST_MATCHED; i++) {
        const LockTraits *lock = g_array_index(tallies, Tally, i).lock;
        if (!g_ptr_array_find(locks, lock, NULL))
            g_ptr_array_add(locks, (void *)lock);
    }
    match_run(matcher, locks);
    for (guint i = 0; i < tallies->len; i++) {
        Tally *tally = &g_array_index(tallies, Tally, i);
        tally->values[key] =
            g_hash_table_lookup(matcher->labels, tally->lock) ?: tally->values[key];
    }
}

void match_locks(const Inputs *inputs)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_use = g_hash_table_new(NULL, NULL);
    Matcher matcher = {inputs->experiment->strings, known, labels, in_use};
    for (guint i = 0; i < inputs->profiled->len; i++) {
        const Digest *digest = digest_at(inputs->profiled, i);
        if (digest->locks)
            match_tallies(&matcher, digest->locks, 0);
        for (size_t key = 0; key < inputs->key_count; key++)
            if (inputs->keys[key] == &key_lock)
                match_tallies(&matcher, digest->tallies, key);
    }
}
