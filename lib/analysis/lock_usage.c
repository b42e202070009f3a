#include "analysis/lock_usage.h"

#include "locks/data_names.h"

/* The period of one lock of an array. */
typedef struct {
    uint64_t key;
    const Access *word;
    double period;
} MemberPeriod;

static LockId lock_of(Analysis *analysis, const Portion *portion)
{
    return locks_identify(analysis->locks, &portion->count->key, portion->suspect);
}

static Activity activity_of_portion(Analysis *analysis, const Portion *portion)
{
    return locks_activity(analysis->locks, &portion->count->key, portion->suspect);
}

static Interner members_of(Analysis *analysis, const Group *group)
{
    Interner members;
    interner_init(&members, sizeof(uint64_t), sizeof(MemberPeriod));
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        LockId lock = lock_of(analysis, portion);
        if (!lock.word)
            continue;
        MemberPeriod *member =
            interner_get(&members, &(uint64_t){(uintptr_t)lock.word}, sizeof(uint64_t));
        member->word = lock.word;
        member->period += portion_period(portion);
    }
    return members;
}

LockUsage lock_usage(Analysis *analysis, const Group *group)
{
    g_auto(Interner) members = members_of(analysis, group);
    LockUsage usage = {lock_of(analysis, &group->heaviest).row, members.count, NAN};
    const MemberPeriod *hottest = NULL;
    double whole = 0;
    for (uint32_t i = 0; i < members.count; i++) {
        const MemberPeriod *member = interner_item(&members, i);
        hottest = !hottest || member->period > hottest->period ? member : hottest;
        whole += member->period;
    }
    if (hottest) {
        g_autofree char *place = data_place(analysis->profile, analysis->images, hottest->word);
        usage.hottest = string_pool_keep(analysis->strings, place);
        usage.skew = hottest->period * members.count / whole;
    }
    return usage;
}

Shares *lock_callers(Analysis *analysis, const Group *group)
{
    Shares *callers = shares_new();
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        shares_add(callers, activity_of_portion(analysis, portion).caller, portion_period(portion));
    }
    return callers;
}

Shares *wait_places(Analysis *analysis, const Group *group)
{
    Shares *places = shares_new();
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        const LockRow *lock = lock_of(analysis, portion).row;
        shares_add(places, lock ? lock->label : activity_of_portion(analysis, portion).caller,
                   portion_period(portion));
    }
    return places;
}

static void family_usage_clear(void *data)
{
    shares_free(((FamilyUsage *)data)->callers);
}

static int compare_families(const void *left, const void *right)
{
    const FamilyUsage *a = left, *b = right;
    return (b->period > a->period) - (b->period < a->period) ?: strcmp(a->name, b->name);
}

static void add_to_family(Analysis *analysis, GArray *families, Interner *ids,
                          const Portion *portion)
{
    const char *name = lock_of(analysis, portion).row->family->name;
    uint32_t id = interner_add(ids, &(uint64_t){(uintptr_t)name}, sizeof(uint64_t));
    if (id == families->len)
        g_array_append_vals(families, &(FamilyUsage){name, .callers = shares_new()}, 1);
    FamilyUsage *family = &g_array_index(families, FamilyUsage, id);
    Activity activity = activity_of_portion(analysis, portion);
    family->samples += portion_samples(portion);
    family->period += portion_period(portion);
    family->phases[activity.phase] += portion_period(portion);
    shares_add(family->callers, activity.caller, portion_period(portion));
}

GArray *lock_families(Analysis *analysis, const Groups *locks, EventId event)
{
    GArray *families = g_array_new(FALSE, FALSE, sizeof(FamilyUsage));
    g_array_set_clear_func(families, family_usage_clear);
    g_auto(Interner) ids;
    interner_init(&ids, sizeof(uint64_t), sizeof(uint64_t));
    for (guint i = 0; i < locks->groups->len; i++) {
        const Group *group = groups_at(locks, i);
        for (guint k = 0; group->event == event && k < group->portions->len; k++)
            add_to_family(analysis, families, &ids, group_portion(group, k));
    }
    g_array_sort(families, compare_families);
    return families;
}

static bool sleeps_lack_callers(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    double asleep = 0, without_caller = 0;
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (profile_event(profile, count->key.event)->kind != EVENT_WAIT)
            continue;
        Activity activity = locks_activity(analysis->locks, &count->key, NULL);
        double period = activity.reason == REASON_LOCK ? (double)count->amount.period : 0;
        asleep += period;
        without_caller += activity.caller ? 0 : period;
    }
    return without_caller > asleep / 10;
}

bool locks_have_addresses(const Profile *profile)
{
    for (AccessId id = 1; id < profile->accesses.count; id++)
        if (profile_access(profile, id)->flags & ACCESS_LOCK)
            return true;
    return false;
}

const char *lock_advice(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const Origin *origin = &profile->origin;
    if (!origin->has_registers && !locks_have_addresses(profile))
        return origin->has_stacks
                   ? "few locks can be told apart, since it has no registers; hotlock-record takes "
                     "them"
                   : "locks are told apart by family only, since it has neither stacks nor "
                     "registers; hotlock-record takes both";
    if (!origin->has_stacks)
        return "the callers of locks are unknown, since it has no stacks; hotlock-record takes "
               "them";
    return !origin->unseen && sleeps_lack_callers(analysis)
               ? "the C library loses the callers of some sleeps; hotlock-record keeps them"
               : NULL;
}

const char *runtime_with_unseen_locks(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    for (uint32_t i = 0, last = 0; i < profile->counts.count; i++) {
        LocationId id = profile_count(profile, i)->key.location;
        if (id == last)
            continue;
        const Module *module =
            profile_module(profile, profile_location(profile, last = id)->module);
        const char *name = module->is_program ? images_site(analysis->images, id)->name : NULL;
        if (g_str_equal(module->name, "libjvm.so"))
            return "Java";
        if (name && g_str_has_prefix(name, "runtime."))
            return "Go";
    }
    return NULL;
}

bool waits_lack_stacks(const Profile *profile)
{
    bool has_waits = false;
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const SampleKey *sample = &profile_count(profile, i)->key;
        if (profile_event(profile, sample->event)->kind != EVENT_WAIT)
            continue;
        if (sample->stack)
            return false;
        has_waits = true;
    }
    return has_waits && !profile->origin.unseen;
}
