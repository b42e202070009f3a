/*
 * A profile has room for only so many data addresses. When it is full, the lightest are dropped, so
 * one with many samples gets in whenever it comes, and then stays.
 */
#include "profile/profile.h"

/* Locks and other data each keep so many, so that neither crowds the other out. */
enum { KEPT_OF_A_KIND = MOST_ACCESSES / 8 * 3, HEAVIEST = UINT16_MAX };

/* Which of the locks, or of the other data, are kept. */
typedef struct {
    uint32_t least;
    uint32_t ties; /* that are dropped at the least weight, oldest first */
} Cut;

/* A hold would lose the name of its lock with its word. */
static uint16_t *weigh(const Profile *profile)
{
    uint16_t *weights = g_new0(uint16_t, profile->accesses.count);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        uint16_t *weight = &weights[count->key.access];
        *weight = (uint16_t)MIN(*weight + MIN(count->amount.samples, HEAVIEST), HEAVIEST);
    }
    for (HoldId id = 0; id < profile->holds.count; id++)
        weights[profile_hold(profile, id)->word] = HEAVIEST;
    return weights;
}

static bool is_lock(const Profile *profile, AccessId id)
{
    return profile_access(profile, id)->flags & ACCESS_LOCK;
}

static Cut find_cut(const Profile *profile, const uint16_t *weights, bool of_locks)
{
    g_autofree uint32_t *by_weight = g_new0(uint32_t, HEAVIEST + 1);
    for (AccessId id = 1; id < profile->accesses.count; id++)
        by_weight[weights[id]] += is_lock(profile, id) == of_locks;
    uint32_t least = HEAVIEST, count = by_weight[least];
    while (least > 0 && count < KEPT_OF_A_KIND)
        count += by_weight[--least];
    return (Cut){least, count - MIN(count, KEPT_OF_A_KIND)};
}

static bool survives(Cut *cut, uint32_t weight)
{
    if (weight != cut->least || !cut->ties)
        return weight >= cut->least;
    cut->ties--;
    return false;
}

static AccessId *keep_heaviest(Profile *profile)
{
    g_autofree uint16_t *weights = weigh(profile);
    Cut cuts[] = {find_cut(profile, weights, false), find_cut(profile, weights, true)};
    AccessId *ids = g_new0(AccessId, profile->accesses.count);
    for (AccessId id = 1, kept = 0; id < profile->accesses.count; id++)
        if (survives(&cuts[is_lock(profile, id)], weights[id]))
            ids[id] = ++kept;
        else
            profile->lost.has_lost_locks |= is_lock(profile, id);
    g_auto(Interner) all = profile->accesses;
    interner_init(&profile->accesses, sizeof(Access), sizeof(Access));
    for (AccessId id = 0; id < all.count; id++)
        if (!id || ids[id])
            interner_add(&profile->accesses, interner_item(&all, id), sizeof(Access));
    return ids;
}

static void renumber_counts(Profile *profile, const AccessId *ids)
{
    bool had_details = profile->details;
    g_auto(Interner) all = profile->counts;
    interner_init(&profile->counts, sizeof(SampleKey), sizeof(Count));
    for (uint32_t i = 0; i < all.count; i++) {
        Count count = *(Count *)interner_item(&all, i);
        bool loses = count.key.access && !ids[count.key.access];
        profile->lost.accesses += loses ? count.amount.samples : 0;
        count.key.access = ids[count.key.access];
        /* A sum of details must not be taken for another of them. */
        if (loses || !had_details)
            profile_add_count(profile, count.key, count.amount);
        else
            profile_add_to_count(profile,
                                 interner_add(&profile->counts, &count.key, sizeof count.key),
                                 count.amount);
    }
}

/* The items keep their ids, even where two are now alike. */
static void renumber_within(Interner *interner, size_t offset, const AccessId *ids)
{
    g_auto(Interner) all = *interner;
    interner_init(interner, all.key_size, all.item_size);
    for (uint32_t i = 0; i < all.count; i++) {
        void *item = interner_item(&all, i);
        G_STRUCT_MEMBER(AccessId, item, offset) = ids[G_STRUCT_MEMBER(AccessId, item, offset)];
        /* A twin of an earlier one is never looked up, and must not crowd that one's slot. */
        if (interner_add(interner, item, all.key_size) != i)
            interner_append(interner, item, interner_hash(&(uint64_t){i}, sizeof(uint64_t)));
    }
}

AccessId *profile_trim_accesses(Profile *profile)
{
    if (profile->accesses.count <= MOST_ACCESSES)
        return NULL;
    AccessId *ids = keep_heaviest(profile);
    renumber_counts(profile, ids);
    renumber_within(&profile->moment_keys, offsetof(SampleKey, access), ids);
    renumber_within(&profile->holds, offsetof(Hold, word), ids);
    return ids;
}
