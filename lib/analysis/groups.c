/*
 * A portion finds its group by the addresses of its values, which is cheap enough for every count.
 * Only addresses that are new are compared by their texts.
 */
#include "analysis/groups.h"

#include "analysis/selection.h"

/* An event, then the addresses of as many values as there are keys. */
typedef uint64_t Signature[1 + MOST_KEYS];

/* What one suspect at the location in hand brings to a group. */
typedef struct {
    uint64_t group;
    const Suspect *suspect;
    const Count *first;
    double period;
} Part;

typedef struct {
    Analysis *analysis;
    Groups *groups;
    bool keeps_portions;
    Interner by_address; /* Signatures, each followed by the index of its group */
    Interner by_text;    /* Signatures, one for each group */
    LocationId location; /* in hand; portions come in order of location */
    Interner parts;
} Grouper;

static uint32_t group_by_text(Grouper *grouper, const Portion *portion, const char *const *values)
{
    Groups *groups = grouper->groups;
    Group fresh = {.event = portion->count->key.event, .heaviest = *portion};
    Signature texts = {fresh.event};
    for (size_t i = 0; i < groups->key_count; i++) {
        fresh.values[i] = string_pool_keep(grouper->analysis->strings, values[i]);
        texts[1 + i] = (uintptr_t)fresh.values[i];
    }
    uint32_t index = interner_add(&grouper->by_text, texts, grouper->by_text.key_size);
    if (index < groups->groups->len)
        return index;
    if (grouper->keeps_portions)
        fresh.portions = g_array_new(FALSE, FALSE, sizeof(Portion));
    g_array_append_val(groups->groups, fresh);
    return index;
}

static uint32_t find_group(Grouper *grouper, const Portion *portion, const char *const *values)
{
    size_t key_count = grouper->groups->key_count;
    Signature addresses = {portion->count->key.event};
    for (size_t i = 0; i < key_count; i++)
        addresses[1 + i] = (uintptr_t)values[i];
    uint32_t known = grouper->by_address.count;
    uint64_t *found = interner_get(&grouper->by_address, addresses, grouper->by_address.key_size);
    if (grouper->by_address.count > known)
        found[1 + key_count] = group_by_text(grouper, portion, values);
    return (uint32_t)found[1 + key_count];
}

static void end_location(Grouper *grouper)
{
    for (uint32_t i = 0; i < grouper->parts.count; i++) {
        const Part *part = interner_item(&grouper->parts, i);
        Group *group = &g_array_index(grouper->groups->groups, Group, part->group);
        if (part->period > group->heaviest_period) {
            group->heaviest_period = part->period;
            group->heaviest = (Portion){part->first, part->suspect};
        }
    }
    interner_empty(&grouper->parts);
}

static void add_portion(void *data, const Portion *portion, const char *const *values)
{
    Grouper *grouper = data;
    const Count *count = portion->count;
    if (count->key.location != grouper->location)
        end_location(grouper);
    grouper->location = count->key.location;
    Part key = {find_group(grouper, portion, values), portion->suspect};
    Part *part = interner_get(&grouper->parts, &key, offsetof(Part, first));
    part->first = part->first ?: count;
    part->period += portion_period(portion);

    Group *group = &g_array_index(grouper->groups->groups, Group, key.group);
    if (group->portions)
        g_array_append_vals(group->portions, portion, 1);
    double share = portion_share(portion);
    sum_add_share(&group->samples, count->amount.samples, share);
    sum_add_share(&group->period, count->amount.period, share);
    sum_add_share(&group->weight, count->amount.weight, share);
}

static bool need_only_code(const Keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->needs)
            return false;
    return true;
}

/*
 * With stacks there are ten times as many counts as locations. For keys that look only at the code,
 * those that can differ in nothing else are added up first, which needs no hashing.
 */
static void sum_by_location(Groups *groups, Analysis *analysis, GPtrArray *counts)
{
    Count *next = groups->sums = g_new(Count, MIN(counts->len, analysis->profile->locations.count));
    Count *sum = NULL; /* for the location at hand, since counts are in order of location */
    guint kept = 0;
    for (guint i = 0; i < counts->len; i++) {
        Count *count = counts->pdata[i];
        const Count *last = kept ? counts->pdata[kept - 1] : NULL;
        if (!last || last->key.location != count->key.location) {
            bool needs_stack =
                count->key.hold || sample_is_wait(analysis->profile, &count->key) ||
                (groups->is_blamed && blame_needs_stack(analysis->blame, &count->key));
            sum = needs_stack ? NULL : memcpy(next++, count, sizeof *count);
            counts->pdata[kept++] = sum ?: count;
        } else if (sum && sum->key.event == count->key.event &&
                   sum->key.flags == count->key.flags && !count->key.hold) {
            amount_add(&sum->amount, count->amount);
        } else {
            counts->pdata[kept++] = count;
        }
    }
    g_ptr_array_set_size(counts, (int)kept);
}

static void add_portions(Groups *groups, const Selection *selection)
{
    Grouper grouper = {selection->analysis, groups};
    for (size_t i = 0; i < groups->key_count; i++)
        grouper.keeps_portions |= groups->keys[i]->keeps_portions;
    size_t signature = (1 + groups->key_count) * sizeof(uint64_t);
    interner_init(&grouper.by_address, signature, signature + sizeof(uint64_t));
    interner_init(&grouper.by_text, signature, signature);
    interner_init(&grouper.parts, offsetof(Part, first), sizeof(Part));
    selection_visit(selection, add_portion, &grouper);
    end_location(&grouper);
    interner_clear(&grouper.parts);
    interner_clear(&grouper.by_text);
    interner_clear(&grouper.by_address);
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    /* The last bits of a sum of shares depend on the order of the samples. That must not show. */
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
        for (guint row = 0; row < groups->groups->len && !has_value; row++) {
            const char *value = groups_at(groups, row)->values[i];
            /* "[no access]" and the like need no debug information. */
            has_value = *value && !(key == &key_field && *value == '[');
        }
        if (key->advice && !has_value)
            analysis_warn(analysis, "no sample has a known %s; %s", key->name, key->advice);
    }
}

void group_clear(Group *group)
{
    g_clear_pointer(&group->portions, g_array_unref);
}

static Sum sum_of(Sum a, Sum b)
{
    return (Sum){a.whole + b.whole, a.split + b.split};
}

void group_join(Group *sum, const Group *twin)
{
    if (!sum->heaviest.count || twin->heaviest_period > sum->heaviest_period) {
        sum->event = twin->event;
        sum->heaviest = twin->heaviest;
        sum->heaviest_period = twin->heaviest_period;
    }
    memcpy(sum->values, twin->values, sizeof sum->values);
    sum->samples = sum_of(sum->samples, twin->samples);
    sum->period = sum_of(sum->period, twin->period);
    sum->weight = sum_of(sum->weight, twin->weight);
    if (sum->portions && twin->portions)
        g_array_append_vals(sum->portions, twin->portions->data, twin->portions->len);
}

Groups *groups_new(Analysis *analysis, const Query *query, GError **error)
{
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, query, error))
        return NULL;
    Groups *groups = g_new(Groups, 1);
    *groups = (Groups){.key_count = selection.keys.count,
                       .groups = g_array_new(FALSE, FALSE, sizeof(Group)),
                       .totals = g_steal_pointer(&selection.totals),
                       .is_blamed = selection.is_blamed};
    memcpy(groups->keys, selection.keys.keys, sizeof groups->keys);
    g_array_set_clear_func(groups->groups, (GDestroyNotify)group_clear);

    G_GNUC_UNUSED g_autoptr(Decoding) decoding =
        groups->is_blamed ? selection_decode_ahead(&selection) : NULL;
    if (need_only_code(&selection.keys) && need_only_code(&selection.conditions) &&
        !query->filters.locks && analysis->profile->stacks.count > 1)
        sum_by_location(groups, analysis, selection.counts);
    add_portions(groups, &selection);
    g_array_sort(groups->groups, compare_groups);
    if (selection.counts->len > 0)
        advise_on_empty_keys(analysis, groups);
    return groups;
}

Groups *groups_by(Analysis *analysis, const Query *query, const char *const *keys, GError **error)
{
    Query other = *query;
    other.keys = (char **)keys;
    return groups_new(analysis, &other, error);
}

void groups_free(Groups *groups)
{
    if (!groups)
        return;
    g_array_unref(groups->groups);
    g_free(groups->sums);
    g_free(groups->totals);
    g_free(groups);
}

const Group *groups_within(const Groups *finer, const Groups *groups, const Group *group)
{
    size_t size = groups->key_count * sizeof *group->values;
    for (guint i = 0; i < finer->groups->len; i++) {
        const Group *part = groups_at(finer, i);
        if (part->event == group->event && memcmp(part->values, group->values, size) == 0)
            return part;
    }
    return NULL;
}
