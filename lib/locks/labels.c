#include "locks/labels.h"

#include "locks/data_names.h"

#include <inttypes.h>

enum { MOST_TAKERS_SHOWN = 2, USUAL_SIZE = 8 };

/* "[3].slots[5].lock" is "[].slots[].lock", and "[3]" is "". */
static char *without_indexes(const char *member)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = member; *at; at++) {
        g_string_append_c(plain, *at);
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
    while (g_str_has_suffix(plain->str, "[]"))
        g_string_truncate(plain, plain->len - 2);
    return g_string_free(plain, FALSE);
}

static const char *name_by_address(const LockSources *sources, Lock *lock)
{
    uint64_t offset;
    const NamedRange *range = names_find(sources->names, sources->profile, &lock->word, &offset);
    if (range) {
        lock->partition = range->count > 1 ? (int64_t)(offset / range->stride) : -1;
        return string_pool_keep(sources->strings, range->name);
    }
    const Symbol *variable = data_variable(sources->images, &lock->word);
    /* As for sites, the system's debug information is not asked. */
    if (variable && variable->size > sizeof(uint32_t) &&
        module_is_runtime(profile_module(sources->profile, lock->word.module)))
        return NULL;
    g_autofree char *member = variable ? data_member(sources->images, &lock->word) : NULL;
    g_autofree char *way = member ? without_indexes(member) : NULL;
    return way ? string_pool_printf(sources->strings, "%s%s", variable->name, way) : NULL;
}

static size_t count_members(const char *name)
{
    size_t count = 0;
    for (; (name = strchr(name, '.')); name++)
        count++;
    return count;
}

/* The name that starts furthest out says most: "Cache.shards[].mutex", and not "Shard.mutex". */
static bool says_more(const LockSite *site, const LockSite *other)
{
    if (site->is_own_name != other->is_own_name)
        return site->is_own_name;
    size_t here = count_members(site->name), there = count_members(other->name);
    return here != there ? here > there : strcmp(site->name, other->name) < 0;
}

void lock_find_name(const LockSources *sources, Lock *lock)
{
    lock->partition = -1;
    lock->name = name_by_address(sources, lock);
    lock->is_name_sure = lock->name;
    const LockSite *best = NULL;
    for (guint i = 0; !lock->name && i < lock->uses->len; i++) {
        const LockUse *use = &g_array_index(lock->uses, LockUse, i);
        if (use->may_name && use->site->name && (!best || says_more(use->site, best)))
            best = use->site;
    }
    if (best && lock->word.kind != MEMORY_STATIC) {
        lock->name = string_pool_keep(sources->strings, best->name);
        lock->is_name_sure = best->is_own_name;
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Those who only release it count where nobody was seen to take it. */
static GPtrArray *list_takers(const GPtrArray *locks)
{
    GPtrArray *takers = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t releases = 0; releases < 2 && takers->len == 0; releases++) {
        for (guint i = 0; i < locks->len; i++) {
            const GArray *uses = ((const Lock *)locks->pdata[i])->uses;
            for (guint k = 0; k < uses->len; k++) {
                const LockUse *use = &g_array_index(uses, LockUse, k);
                if (use->caller && use->releases == releases &&
                    g_hash_table_add(seen, (char *)use->caller))
                    g_ptr_array_add(takers, (char *)use->caller);
            }
        }
    }
    g_ptr_array_sort(takers, compare_names);
    return takers;
}

/* Without debug information, a static lock still has the name of the variable that it is in. */
static const char *label_by_variable(const LockSources *sources, const GPtrArray *locks)
{
    const Lock *first = locks->pdata[0], *last = locks->pdata[locks->len - 1];
    const Symbol *variable = data_variable(sources->images, &first->word);
    if (!variable || variable != data_variable(sources->images, &last->word))
        return NULL;
    uint64_t offset = first->word.address - variable->address;
    if (locks->len > 1 || !offset || variable->size <= MAX(2 * first->family->size, USUAL_SIZE))
        return string_pool_keep(sources->strings, variable->name);
    return string_pool_printf(sources->strings, "%s+0x%" PRIx64, variable->name, offset);
}

static const char *label_by_takers(const LockSources *sources, const Lock *lock,
                                   const GPtrArray *takers)
{
    g_autoptr(GString) label = g_string_new(lock->family->name);
    if (data_region_is_named(sources->profile, &lock->word)) {
        g_autofree char *region = data_region(sources->profile, &lock->word);
        g_string_append_printf(label, " in %s", region);
    }
    for (guint i = 0; i < MIN(takers->len, MOST_TAKERS_SHOWN); i++)
        g_string_append_printf(label, "%s%s", i ? ", " : " from ", (const char *)takers->pdata[i]);
    if (takers->len > MOST_TAKERS_SHOWN)
        g_string_append(label, ", ...");
    return string_pool_keep(sources->strings, label->str);
}

LockRow lock_row_of(const LockSources *sources, const GPtrArray *locks)
{
    const Lock *first = locks->pdata[0];
    GPtrArray *takers = list_takers(locks);
    LockRow row = {first->name ?: label_by_variable(sources, locks), first->family};
    row.is_named = row.label;
    row.word = &first->word;
    row.is_one_lock =
        locks->len == 1 && first->partition < 0 && !(first->name && strstr(first->name, "[]"));
    row.label = row.label ?: label_by_takers(sources, first, takers);
    for (guint i = 0; !row.is_named && !row.likely && i < takers->len; i++)
        row.likely = catalogue_likely(sources->catalogue, row.family, takers->pdata[i]);
    g_ptr_array_add(takers, NULL);
    row.takers = (const char *const *)g_ptr_array_free(takers, FALSE);
    return row;
}

const char *lock_label_by_caller(const LockSources *sources, const Family *family,
                                 const char *caller, bool is_unknown)
{
    return string_pool_printf(sources->strings, "%s%s%s%s", is_unknown ? "unknown " : "",
                              family->name, caller ? " from " : "", caller ?: "");
}
