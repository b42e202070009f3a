#include "locks/arrays.h"

enum {
    LEAST_ARRAY = 4, /* locks without a name; fewer get a row each */
    GAP_WINDOW = 16,
    WIDE_GAP = 16, /* times the stride: an array ends there */
};

/* Disjoint sets of locks. Each is known by its lowest. */
typedef struct {
    Lock *locks;
    uint32_t count;
    uint32_t *parents;
} Sets;

static uint32_t set_of(const Sets *sets, uint32_t lock)
{
    while (sets->parents[lock] != lock)
        lock = sets->parents[lock] = sets->parents[sets->parents[lock]];
    return lock;
}

/* Joins a lock with the first that came with the same `trait`. */
static void join_by(const Sets *sets, GHashTable *firsts, const void *trait, uint32_t lock)
{
    void *first;
    if (!g_hash_table_lookup_extended(firsts, trait, NULL, &first)) {
        g_hash_table_insert(firsts, (void *)trait, GUINT_TO_POINTER(lock));
        return;
    }
    uint32_t a = set_of(sets, GPOINTER_TO_UINT(first)), b = set_of(sets, lock);
    sets->parents[MAX(a, b)] = MIN(a, b);
}

static const LockUse *use_at(const Lock *lock, guint index)
{
    return &g_array_index(lock->uses, LockUse, index);
}

/* One function may release locks of every kind, so that counts only for want of a better place. */
static void join_by_places(const Sets *sets, GHashTable *firsts, uint32_t index)
{
    const Lock *lock = &sets->locks[index];
    for (uint32_t releases = 0; releases < 2; releases++) {
        bool has_place = false;
        for (guint i = 0; i < lock->uses->len; i++) {
            const LockUse *use = use_at(lock, i);
            if (use->site && use->releases == releases && use->may_name) {
                join_by(sets, firsts, use->site, index);
                has_place = true;
            }
        }
        if (has_place)
            return;
    }
    join_by(sets, firsts, lock->family->name, index);
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The median of some gaps, if it is a multiple of the least as in an array; else UINT64_MAX. */
static uint64_t usual_gap(const uint64_t *gaps, size_t count)
{
    uint64_t sorted[GAP_WINDOW];
    if (count + 1 < LEAST_ARRAY)
        return UINT64_MAX;
    qsort(memcpy(sorted, gaps, count * sizeof *gaps), count, sizeof *gaps, compare_numbers);
    return sorted[count / 2] % sorted[0] == 0 ? sorted[count / 2] : UINT64_MAX;
}

static bool ends_array(const uint64_t *gaps, size_t count, size_t at)
{
    uint64_t least = UINT64_MAX;
    for (size_t i = at - MIN(at, GAP_WINDOW); i < MIN(count, at + 1 + GAP_WINDOW); i++)
        least = MIN(least, gaps[i]);
    if (gaps[at] / WIDE_GAP <= least) /* as nearly all are, which saves finding medians */
        return false;
    size_t before = MIN(at, GAP_WINDOW), after = MIN(count - at - 1, GAP_WINDOW);
    uint64_t usual = MIN(usual_gap(gaps + at - before, before), usual_gap(gaps + at + 1, after));
    return gaps[at] != UINT64_MAX && gaps[at] / WIDE_GAP > usual;
}

static void unite(const Sets *sets, const uint32_t *members, guint count)
{
    for (guint i = 0; i < count; i++)
        sets->parents[members[i]] =
            members[count < LEAST_ARRAY && !sets->locks[members[i]].name ? i : 0];
}

/*
 * One place or one member may stand for the locks of several arrays, or for a few that are no array
 * at all. Many that are scattered, as with one on each thread's stack, still make one row.
 */
static void divide(const Sets *sets, const GArray *set)
{
    const uint32_t *members = (const uint32_t *)(void *)set->data;
    g_autoptr(GArray) scattered = g_array_new(FALSE, FALSE, sizeof *members);
    g_autofree uint64_t *gaps = g_new(uint64_t, set->len);
    for (guint i = 1; i < set->len; i++)
        gaps[i - 1] = lock_distance(&sets->locks[members[i - 1]], &sets->locks[members[i]]);
    for (guint first = 0, end = 1; first < set->len; end++) {
        if (end < set->len && !ends_array(gaps, set->len - 1, end - 1))
            continue;
        if (end - first < LEAST_ARRAY)
            g_array_append_vals(scattered, members + first, end - first);
        else
            unite(sets, members + first, end - first);
        first = end;
    }
    unite(sets, (const uint32_t *)(void *)scattered->data, scattered->len);
}

static void free_members(void *members)
{
    if (members)
        g_array_unref(members);
}

/* By the lowest lock of each set, the indexes of its locks in rising order. */
static GPtrArray *list_members(const Sets *sets)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func(free_members);
    g_ptr_array_set_size(lists, (int)sets->count);
    for (uint32_t i = 0; i < sets->count; i++) {
        uint32_t set = set_of(sets, i);
        if (!lists->pdata[set])
            lists->pdata[set] = g_array_new(FALSE, FALSE, sizeof i);
        g_array_append_val((GArray *)lists->pdata[set], i);
    }
    return lists;
}

static bool is_used_at(const Lock *lock, GHashTable *sites)
{
    for (guint i = 0; i < lock->uses->len; i++)
        if (g_hash_table_contains(sites, use_at(lock, i)->site))
            return true;
    return false;
}

static void take_in(const Sets *sets, const GPtrArray *lists, uint32_t set, GHashTable *sites,
                    uint32_t at)
{
    const GArray *array = lists->pdata[set], *own = lists->pdata[sets->parents[at]];
    Lock *stray = &sets->locks[at];
    if (!stray->is_name_sure && own->len < array->len &&
        stray->family->name == sets->locks[set].family->name && is_used_at(stray, sites)) {
        sets->parents[at] = set;
        stray->name = sets->locks[set].name;
    }
}

/*
 * An element with few samples may not have been seen at the place that joins or names the others.
 * It is theirs if it lies among them or just past an end, and shares any place with them.
 */
static void take_in_strays(const Sets *sets, const GPtrArray *lists, uint32_t set)
{
    const GArray *array = lists->pdata[set];
    const uint32_t *members = (const uint32_t *)(void *)array->data;
    const Lock *locks = sets->locks;
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < array->len; i++)
        for (guint k = 0; k < locks[members[i]].uses->len; k++)
            g_hash_table_add(sites, (void *)use_at(&locks[members[i]], k)->site);
    for (guint i = 1; i < array->len; i++)
        for (uint32_t at = members[i - 1] + 1;
             at < members[i] && members[i] - members[i - 1] <= GAP_WINDOW; at++)
            take_in(sets, lists, set, sites, at);
    uint32_t first = members[0], last = members[array->len - 1];
    uint64_t span = lock_distance(&locks[first], &locks[last]);
    if (array->len < LEAST_ARRAY || span == UINT64_MAX)
        return;
    uint64_t reach = span / array->len * LEAST_ARRAY;
    for (uint32_t step = 1; step <= GAP_WINDOW; step++) {
        if (step <= first && lock_distance(&locks[first - step], &locks[first]) <= reach)
            take_in(sets, lists, set, sites, first - step);
        if (last + step < sets->count && lock_distance(&locks[last], &locks[last + step]) <= reach)
            take_in(sets, lists, set, sites, last + step);
    }
}

static void join_arrays(const Sets *sets)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < sets->count; i++)
        if (sets->locks[i].name)
            join_by(sets, firsts, sets->locks[i].name, i);
        else
            join_by_places(sets, firsts, i);
    g_autoptr(GPtrArray) joined = list_members(sets);
    for (uint32_t set = 0; set < sets->count; set++)
        if (joined->pdata[set] && !sets->locks[set].is_name_sure)
            divide(sets, joined->pdata[set]);
}

uint32_t arrays_find(GArray *locks)
{
    g_autofree uint32_t *parents = g_new(uint32_t, locks->len);
    Sets sets = {(Lock *)(void *)locks->data, locks->len, parents};
    for (uint32_t i = 0; i < sets.count; i++)
        parents[i] = i;
    join_arrays(&sets);
    g_autoptr(GPtrArray) lists = list_members(&sets);
    for (uint32_t i = 0; i < sets.count; i++)
        parents[i] = set_of(&sets, i);
    for (uint32_t set = 0; set < sets.count; set++)
        if (lists->pdata[set] && ((GArray *)lists->pdata[set])->len > 1 &&
            !sets.locks[set].is_name_sure)
            take_in_strays(&sets, lists, set);

    /* A set's lowest lock may itself have strayed, so rows are numbered as they are met. */
    g_autofree uint32_t *rows = g_new0(uint32_t, locks->len);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sets.count; i++) {
        rows[parents[i]] = rows[parents[i]] ?: ++count;
        sets.locks[i].row = rows[parents[i]] - 1;
    }
    return count;
}
