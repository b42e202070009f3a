#include "locks/census.h"

#include "locks/arrays.h"
#include "locks/labels.h"

/* Samples without an address join a row only if this many from their site are all in it. */
enum { SURE_SAMPLES = 5 };

typedef struct {
    const LockSite *site;
    const char *family;
    const LockRow *row; /* NULL if its locks are in several */
    uint64_t samples;
    bool has_locks;
} SiteRow;

struct Census {
    const LockSources *sources;
    GArray *locks;
    GPtrArray *rows;      /* those of `locks` first */
    GTree *unsampled;     /* the Locks that census_lock_at() has added, by their words */
    GHashTable *by_label; /* by its address */
    GHashTable *located;  /* the names of the families that have locks with addresses */
    LockId *held;         /* by HoldId; without a row until it is asked for */
    Interner sites;
    Interner fallbacks;
};

static SiteRow *site_row(Census *census, const LockSite *site, const Family *family)
{
    return interner_get(&census->sites, &(SiteRow){site, family->name}, offsetof(SiteRow, row));
}

static void collect_portion(Census *census, Words *words, const Count *count,
                            const Suspect *suspect)
{
    const LockSources *sources = census->sources;
    Activity activity = activity_of(sources->activities, &count->key, suspect);
    Access word;
    if (activity.reason != REASON_LOCK ||
        !activity_word(sources->activities, &count->key, &activity, &word))
        return;
    LockUse use = {activity.family, activity.site,
                   string_pool_keep(sources->strings, activity.caller),
                   activity.phase == PHASE_RELEASING, activity_naming_site(&activity) != NULL};
    words_add(words, &word, &use);
    g_hash_table_add(census->located, (char *)activity.family->name);
    site_row(census, activity.site, activity.family)->samples += count->amount.samples;
}

static GArray *find_locks(Census *census)
{
    const LockSources *sources = census->sources;
    g_autoptr(Words) words = words_new();
    for (uint32_t i = 0; i < sources->profile->counts.count; i++) {
        const Count *count = profile_count(sources->profile, i);
        if (count->key.hold || !activity_may_be_lock(sources->activities, &count->key))
            continue;
        Suspects suspects = blame_sample(sources->blame, &count->key);
        for (uint32_t k = 0; k < suspects.count; k++)
            collect_portion(census, words, count, &suspects.suspects[k]);
        if (!suspects.count)
            collect_portion(census, words, count, NULL);
    }
    return words_to_locks(words, sources);
}

static void row_free(void *data)
{
    g_free((void *)((LockRow *)data)->takers);
    g_free(data);
}

static const LockRow *add_row(Census *census, LockRow model)
{
    LockRow *row = g_memdup2(&model, sizeof model);
    g_ptr_array_add(census->rows, row);
    g_hash_table_insert(census->by_label, (char *)row->label, row);
    return row;
}

/* Rows that would have one label are numbered, in order of address. */
static void add_rows(Census *census, uint32_t count)
{
    g_autoptr(GPtrArray) members =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (uint32_t row = 0; row < count; row++)
        g_ptr_array_add(members, g_ptr_array_new());
    for (guint i = 0; i < census->locks->len; i++) {
        Lock *lock = &g_array_index(census->locks, Lock, i);
        g_ptr_array_add(members->pdata[lock->row], lock);
    }
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        LockRow row = lock_row_of(census->sources, members->pdata[i]);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(uses, row.label)) + 1;
        g_hash_table_insert(uses, (char *)row.label, GUINT_TO_POINTER(number));
        if (number > 1)
            row.label = string_pool_printf(census->sources->strings, "%s #%u", row.label, number);
        add_row(census, row);
    }
}

static void find_site_rows(Census *census)
{
    for (guint i = 0; i < census->locks->len; i++) {
        const Lock *lock = &g_array_index(census->locks, Lock, i);
        const LockRow *row = census->rows->pdata[lock->row];
        for (guint k = 0; k < lock->uses->len; k++) {
            const LockUse *use = &g_array_index(lock->uses, LockUse, k);
            SiteRow *site = site_row(census, use->site, use->family);
            site->row = !site->has_locks || site->row == row ? row : NULL;
            site->has_locks = true;
        }
    }
}

typedef struct {
    const Family *family;
    const LockSite *site;
    const char *caller;
    uint64_t is_parked;
    const LockRow *row;
} Fallback;

static int compare_words(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return compare_places(a, b);
}

Census *census_new(const LockSources *sources)
{
    Census *census = g_new(Census, 1);
    *census =
        (Census){sources, .rows = g_ptr_array_new_with_free_func(row_free),
                 .unsampled = g_tree_new_full(compare_words, NULL, NULL, g_free),
                 .by_label = g_hash_table_new(NULL, NULL), .located = g_hash_table_new(NULL, NULL)};
    interner_init(&census->sites, offsetof(SiteRow, row), sizeof(SiteRow));
    interner_init(&census->fallbacks, offsetof(Fallback, row), sizeof(Fallback));
    census->held = g_new0(LockId, sources->profile->holds.count);
    census->locks = find_locks(census);
    for (guint i = 0; i < census->locks->len; i++)
        lock_find_name(sources, &g_array_index(census->locks, Lock, i));
    add_rows(census, arrays_find(census->locks));
    find_site_rows(census);
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    g_array_unref(census->locks);
    g_free(census->held);
    g_tree_unref(census->unsampled);
    g_ptr_array_unref(census->rows);
    g_hash_table_unref(census->by_label);
    g_hash_table_unref(census->located);
    interner_clear(&census->fallbacks);
    interner_clear(&census->sites);
    g_free(census);
}

static const LockRow *find_fallback(Census *census, const Activity *activity)
{
    const LockSources *sources = census->sources;
    const SiteRow *seen =
        activity->site ? site_row(census, activity->site, activity->family) : NULL;
    const LockSite *site = activity_naming_site(activity);
    const char *name = string_pool_keep(sources->strings, site ? site->name : NULL);
    if (seen && seen->row && (name || seen->samples >= SURE_SAMPLES))
        return seen->row;
    bool is_unknown = g_hash_table_contains(census->located, activity->family->name) ||
                      (activity->is_parked && !activity->caller);
    LockRow row = {
        name ?: lock_label_by_caller(sources, activity->family, activity->caller, is_unknown),
        activity->family, .is_named = name, .is_one_lock = name && site->is_of_one};
    if (!name && activity->caller)
        row.likely = catalogue_likely(sources->catalogue, row.family, activity->caller);
    return g_hash_table_lookup(census->by_label, row.label) ?: add_row(census, row);
}

const LockRow *census_row_without_word(Census *census, const Activity *activity)
{
    Fallback key = {activity->family, activity->site, activity->caller, activity->is_parked};
    Fallback *fallback = interner_get(&census->fallbacks, &key, offsetof(Fallback, row));
    fallback->row = fallback->row ?: find_fallback(census, activity);
    return fallback->row;
}

static const Lock *add_unsampled(Census *census, const Access *word, const Family *family)
{
    g_autoptr(GArray) no_uses = g_array_new(FALSE, FALSE, sizeof(LockUse));
    Lock *lock = g_memdup2(&(Lock){*word, word->address + 1, family, no_uses}, sizeof *lock);
    g_tree_insert(census->unsampled, &lock->word, lock);
    lock_find_name(census->sources, lock);
    LockRow model = lock_row_of(census->sources, &(GPtrArray){(void **)&lock, 1});
    lock->uses = NULL;
    lock->name = model.is_named ? model.label : NULL;
    if (model.is_named && !g_hash_table_contains(census->by_label, model.label))
        add_row(census, model);
    else
        g_free((void *)model.takers);
    return lock;
}

LockId census_lock_at(Census *census, const Access *word, const Family *family)
{
    const Lock *lock = lock_holding(census->locks, word);
    if (lock)
        return (LockId){census->rows->pdata[lock->row], &lock->word, lock->partition};
    lock = g_tree_lookup(census->unsampled, word) ?: add_unsampled(census, word, family);
    return (LockId){g_hash_table_lookup(census->by_label, lock->name), &lock->word,
                    lock->partition};
}

/* Its word comes first, since the names that are given now may differ from those of then. */
static LockId identify_held(Census *census, const Hold *hold)
{
    const LockSources *sources = census->sources;
    const Profile *profile = sources->profile;
    const Family *family =
        catalogue_family(sources->catalogue, profile_string(profile, hold->family))
            ?: catalogue_atomic(sources->catalogue);
    LockId lock = hold->word ? census_lock_at(census, profile_access(profile, hold->word), family)
                             : (LockId){0};
    if (lock.row)
        return hold->flags & HOLD_AT_WORD ? lock : (LockId){lock.row, NULL, -1};
    LockRow row = {string_pool_keep(sources->strings, profile_string(profile, hold->lock)), family};
    row.is_named = !strstr(row.label, family->name);
    return (LockId){g_hash_table_lookup(census->by_label, row.label) ?: add_row(census, row), NULL,
                    -1};
}

LockId census_identify_hold(Census *census, HoldId id)
{
    LockId *known = &census->held[id];
    if (!known->row)
        *known = identify_held(census, profile_hold(census->sources->profile, id));
    return *known;
}

LockId census_identify(Census *census, const SampleKey *sample, const Suspect *suspect)
{
    if (sample->hold)
        return census_identify_hold(census, sample->hold);
    Activities *activities = census->sources->activities;
    Activity activity = activity_of(activities, sample, suspect);
    Access word;
    if (activity.reason != REASON_LOCK && activity.reason != REASON_CONDITION)
        return (LockId){0};
    const Lock *lock = activity_word(activities, sample, &activity, &word)
                           ? lock_holding(census->locks, &word)
                           : NULL;
    if (lock)
        return (LockId){census->rows->pdata[lock->row], &lock->word, lock->partition};
    return (LockId){activity.reason == REASON_LOCK ? census_row_without_word(census, &activity)
                                                   : NULL,
                    NULL, -1};
}
