/*
 * A portion finds its group by the addresses of its values, which is cheap enough for every count.
 * Only addresses that are new are compared by their texts.
 */
#include "analysis/groups.h"

#include "analysis/filter.h"
#include "analysis/keys.h"
#include "base/error.h"

/* An event, then the addresses or the ids of as many values as there are keys. */
typedef uint64_t Signature[1 + MOST_KEYS];

/* What one location and suspect bring to a group. */
typedef struct {
    uint32_t group;
    LocationId location;
    uint64_t suspect;
    const Count *first;
    double period;
} Part;

typedef struct {
    Analysis *analysis;
    const Query *query;
    Groups *groups;
    PortionTest *is_wanted; /* or NULL */
    Interner by_address;    /* Signatures, each followed by the index of its group */
    Interner by_text;       /* Signatures, one for each group */
    Interner parts;
} Grouper;

static bool find_keys(Groups *groups, Analysis *analysis, const Query *query, GError **error)
{
    if (!keys_prepare(analysis, query, groups->keys, &groups->key_count, error))
        return false;
    for (size_t i = 0; i < groups->key_count; i++) {
        groups->is_blamed |= key_is_blamed(groups->keys[i], query);
        if (groups->keys[i]->needs_portions && !groups->portion_lists)
            groups->portion_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    }
    return true;
}

static uint32_t group_by_text(Grouper *grouper, Portion portion, const char *const *values)
{
    Groups *groups = grouper->groups;
    Signature texts = {portion.count->key.event};
    for (size_t i = 0; i < groups->key_count; i++)
        texts[1 + i] = string_pool_id(grouper->analysis->strings, values[i]);
    uint32_t index = interner_add(&grouper->by_text, texts, grouper->by_text.key_size);
    if (index < groups->groups->len)
        return index;
    Group fresh = {.event = portion.count->key.event, .heaviest = portion};
    memcpy(fresh.values, values, groups->key_count * sizeof *values);
    if (groups->portion_lists)
        g_ptr_array_add(groups->portion_lists,
                        fresh.portions = g_array_new(FALSE, FALSE, sizeof(Portion)));
    g_array_append_val(groups->groups, fresh);
    return index;
}

/* False if a key leaves the portion out. */
static bool find_group(Grouper *grouper, Portion portion, uint32_t *index)
{
    const Groups *groups = grouper->groups;
    const char *values[MOST_KEYS];
    Signature addresses = {portion.count->key.event};
    for (size_t i = 0; i < groups->key_count; i++) {
        values[i] = groups->keys[i]->value(grouper->analysis, grouper->query, &portion);
        if (!values[i])
            return false;
        addresses[1 + i] = (uintptr_t)values[i];
    }
    uint32_t known = grouper->by_address.count;
    uint64_t *found = interner_get(&grouper->by_address, addresses, grouper->by_address.key_size);
    if (grouper->by_address.count > known)
        found[1 + groups->key_count] = group_by_text(grouper, portion, values);
    *index = (uint32_t)found[1 + groups->key_count];
    return true;
}

static void add_portion(Grouper *grouper, Portion portion)
{
    const Count *count = portion.count;
    Part key = {0, count->key.location, (uintptr_t)portion.suspect};
    if ((grouper->is_wanted && !grouper->is_wanted(&portion)) ||
        !find_group(grouper, portion, &key.group))
        return;
    Part *part = interner_get(&grouper->parts, &key, offsetof(Part, first));
    part->first = part->first ?: count;
    part->period += portion_period(&portion);

    Group *group = &g_array_index(grouper->groups->groups, Group, key.group);
    if (group->portions)
        g_array_append_val(group->portions, portion);
    double share = portion_share(&portion);
    sum_add_share(&group->samples, count->amount.samples, share);
    sum_add_share(&group->period, count->amount.period, share);
    sum_add_share(&group->weight, count->amount.weight, share);
}

static void add_count(Grouper *grouper, const Count *count)
{
    Suspects suspects = grouper->groups->is_blamed
                            ? blame_sample(grouper->analysis->blame, &count->key)
                            : (Suspects){0};
    for (uint32_t i = 0; i < suspects.count; i++)
        add_portion(grouper, (Portion){count, &suspects.suspects[i]});
    if (suspects.count == 0)
        add_portion(grouper, (Portion){count});
}

static bool needs_only_code(const Groups *groups)
{
    for (size_t i = 0; i < groups->key_count; i++)
        if (groups->keys[i]->needs)
            return false;
    return true;
}

/*
 * With stacks there are ten times as many counts as locations. For keys that look only at the code,
 * those that can differ in nothing else are added up first, which needs no hashing.
 */
static void thin_out(Groups *groups, Analysis *analysis, GPtrArray *counts)
{
    Count *next = groups->sums = g_new(Count, MIN(counts->len, analysis->profile->locations.count));
    Count *sum = NULL; /* for the location at hand, since counts are in order of location */
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        Count *count = counts->pdata[i];
        const Count *last = kept ? counts->pdata[kept - 1] : NULL;
        if (!last || last->key.location != count->key.location) {
            bool needs_stack = groups->is_blamed && blame_needs_stack(analysis->blame, &count->key);
            sum = needs_stack ? NULL : memcpy(next++, count, sizeof *count);
            counts->pdata[kept++] = sum ?: count;
        } else if (sum && sum->key.event == count->key.event &&
                   sum->key.flags == count->key.flags) {
            amount_add(&sum->amount, count->amount);
        } else {
            counts->pdata[kept++] = count;
        }
    }
    g_ptr_array_set_size(counts, (int)kept);
}

static void find_heaviest(const Grouper *grouper)
{
    GArray *groups = grouper->groups->groups;
    g_autofree double *most = g_new0(double, groups->len);
    for (uint32_t i = 0; i < grouper->parts.count; i++) {
        const Part *part = interner_item(&grouper->parts, i);
        if (part->period <= most[part->group])
            continue;
        most[part->group] = part->period;
        g_array_index(groups, Group, part->group).heaviest =
            (Portion){part->first, (const Suspect *)(uintptr_t)part->suspect};
    }
}

static void add_counts(Grouper grouper, const GPtrArray *counts)
{
    size_t signature = (1 + grouper.groups->key_count) * sizeof(uint64_t);
    interner_init(&grouper.by_address, signature, signature + sizeof(uint64_t));
    interner_init(&grouper.by_text, signature, signature);
    interner_init(&grouper.parts, offsetof(Part, first), sizeof(Part));
    interner_reserve(&grouper.parts,
                     grouper.is_wanted || grouper.groups->portion_lists ? 0 : counts->len);
    for (guint i = 0; i < counts->len; i++)
        add_count(&grouper, counts->pdata[i]);
    find_heaviest(&grouper);
    interner_clear(&grouper.parts);
    interner_clear(&grouper.by_text);
    interner_clear(&grouper.by_address);
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    /* Sums of shares differ in their last bits with the order of the samples, which must not show.
     */
    double difference = sum_value(b->period) - sum_value(a->period);
    if (fabs(difference) > 1e-10 * sum_value(a->period))
        return difference < 0 ? -1 : 1;
    int order = 0;
    for (size_t i = 0; order == 0 && i < MOST_KEYS && a->values[i]; i++)
        order = strcmp(a->values[i], b->values[i]);
    return order;
}

static void advise_on_empty_keys(Analysis *analysis, const Groups *groups)
{
    for (size_t i = 0; i < groups->key_count; i++) {
        const Key *key = groups->keys[i];
        bool has_value = false;
        for (guint row = 0; row < groups->groups->len && !has_value; row++)
            has_value = *groups_at(groups, row)->values[i];
        if (key->advice && !has_value)
            diagnose(analysis->diagnostics, SEVERITY_WARNING, "%s: no sample has a known %s; %s",
                     analysis->profile->origin.name, key->name, key->advice);
    }
}

static Groups *make_groups(Analysis *analysis, const Query *query, PortionTest *is_wanted,
                           GError **error)
{
    g_autoptr(Groups) groups = g_new0(Groups, 1);
    groups->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_auto(Selection) selection = {0};
    if (!find_keys(groups, analysis, query, error) ||
        !selection_init(&selection, analysis, &query->filters, error))
        return NULL;
    groups->totals = g_steal_pointer(&selection.totals);

    G_GNUC_UNUSED g_autoptr(Decoding) decoding =
        groups->is_blamed ? selection_decode_ahead(&selection, analysis) : NULL;
    if (needs_only_code(groups) && analysis->profile->stacks.count > 1)
        thin_out(groups, analysis, selection.counts);

    do {
        analysis->labels_revised = false;
        g_array_set_size(groups->groups, 0);
        add_counts((Grouper){analysis, query, groups, is_wanted}, selection.counts);
    } while (analysis->labels_revised);
    g_array_sort(groups->groups, compare_groups);
    if (selection.counts->len > 0)
        advise_on_empty_keys(analysis, groups);
    return g_steal_pointer(&groups);
}

Groups *groups_new(Analysis *analysis, const Query *query, GError **error)
{
    return make_groups(analysis, query, NULL, error);
}

Groups *groups_where(Analysis *analysis, const Query *query, const char *const *keys,
                     PortionTest *is_wanted, GError **error)
{
    Query narrowed = *query;
    narrowed.keys = (char **)keys;
    return make_groups(analysis, &narrowed, is_wanted, error);
}

Groups *groups_by(Analysis *analysis, const Query *query, const char *const *keys, GError **error)
{
    return groups_where(analysis, query, keys, NULL, error);
}

void groups_keep(Groups *groups, GroupTest *is_wanted, const Profile *profile)
{
    guint kept = 0;
    for (guint i = 0; i < groups->groups->len; i++)
        if (is_wanted(groups_at(groups, i), profile))
            g_array_index(groups->groups, Group, kept++) = *groups_at(groups, i);
    g_array_set_size(groups->groups, kept);
}

void groups_free(Groups *groups)
{
    if (!groups)
        return;
    g_array_unref(groups->groups);
    g_clear_pointer(&groups->portion_lists, g_ptr_array_unref);
    g_free(groups->sums);
    g_free(groups->totals);
    g_free(groups);
}
