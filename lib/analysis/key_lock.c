/* Keys that say which lock a sample is about, and why a thread was off the CPU. */
#include "analysis/keys.h"
#include "analysis/shares.h"
#include "locks/answers.h"
#include "locks/data_names.h"

/* The period of one lock of an array. */
typedef struct {
    uint64_t member;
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

static const char *lock_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                              const Portion *portion)
{
    const LockRow *row = lock_of(analysis, portion).row;
    return row ? row->label : NULL;
}

static Interner members_of(Analysis *analysis, const Group *group)
{
    Interner members;
    interner_init(&members, sizeof(uint64_t), sizeof(MemberPeriod));
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = &g_array_index(group->portions, Portion, i);
        LockId lock = lock_of(analysis, portion);
        if (!lock.word)
            continue;
        MemberPeriod *member = interner_get(&members, &(uint64_t){lock.member}, sizeof(uint64_t));
        if (!member->word || lock.word->address < member->word->address)
            member->word = lock.word;
        member->period += portion_period(portion);
    }
    return members;
}

uint32_t lock_count(Analysis *analysis, const Group *group)
{
    g_auto(Interner) members = members_of(analysis, group);
    return members.count;
}

/* The skew is the hottest lock's period over the mean, so that 1 is even. */
static void describe_members(Analysis *analysis, const Group *group, Table *table)
{
    g_auto(Interner) members = members_of(analysis, group);
    const MemberPeriod *hottest = NULL;
    double whole = 0;
    for (uint32_t i = 0; i < members.count; i++) {
        const MemberPeriod *member = interner_item(&members, i);
        hottest = !hottest || member->period > hottest->period ? member : hottest;
        whole += member->period;
    }
    if (!hottest)
        return;
    g_autofree char *place = data_place(analysis->profile, analysis->images, hottest->word);
    table_set_whole(table, "locks", members.count);
    if (members.count > 1 || table->audience != FOR_PEOPLE)
        table_set_real(table, "skew", hottest->period * members.count / whole);
    if (table->audience != FOR_PEOPLE ||
        !g_str_equal(place, lock_of(analysis, &group->heaviest).row->label))
        table_set_text(table, "hottest", place);
}

static void describe_lock(Analysis *analysis, const Query *query, const Group *group,
                          const char *value, Table *table)
{
    const LockRow *row = lock_of(analysis, &group->heaviest).row;
    bool says_family = g_str_has_prefix(value, row->family->name);
    if (table->audience != FOR_PEOPLE || !says_family)
        table_set_text(table, "family", row->family->name);
    table_set_text(table, "likely", row->likely);
    describe_members(analysis, group, table);
    if (table->audience == FOR_PEOPLE && (says_family || query_has_key(query, &key_caller)))
        return;
    g_autoptr(Shares) callers = shares_new();
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = &g_array_index(group->portions, Portion, i);
        shares_add(callers, activity_of_portion(analysis, portion).caller, portion_period(portion));
    }
    g_autofree char *text = shares_text(callers);
    table_set_text(table, "callers", text);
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

const char *lock_advice(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const Origin *origin = &profile->origin;
    if (!origin->has_registers && profile->accesses.count == 1)
        return origin->has_stacks
                   ? "locks are told apart by caller only; for their addresses, record with -g -d "
                     "--user-regs"
                   : "locks are told apart by family only; for their callers and addresses, record "
                     "with perf record -g -d --user-regs";
    if (!origin->has_stacks)
        return "for the callers of locks, record with -g as well";
    return sleeps_lack_callers(analysis)
               ? "the C library loses the callers of some sleeps; record with --call-graph dwarf"
               : NULL;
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
    return has_waits;
}

static void comment_on_waits(Result *result, Analysis *analysis, G_GNUC_UNUSED const Query *query)
{
    if (waits_lack_stacks(analysis->profile))
        diagnose(result->diagnostics, SEVERITY_WARNING, "%s: " WAIT_ADVICE,
                 analysis->profile->origin.name);
}

static void comment_on_locks(Result *result, Analysis *analysis, const Query *query)
{
    const char *advice = lock_advice(analysis);
    if (advice)
        diagnose(result->diagnostics, SEVERITY_WARNING, "%s: %s", analysis->profile->origin.name,
                 advice);
    comment_on_waits(result, analysis, query);
}

const Key key_lock = {
    "lock",
    .needs = KEEP_STACK | KEEP_ACCESS,
    .counting = COUNTS_BLAMED,
    .value = lock_value,
    .details =
        (const Column[]){
            {"likely"},
            {"family"},
            {"locks", .type = COLUMN_COUNT},
            {"skew", .type = COLUMN_REAL},
            {"hottest"},
            {"callers"},
            {NULL},
        },
    .describe = describe_lock,
    .needs_portions = true,
    .prepare = analysis_find_locks,
    .comment = comment_on_locks,
};

static const char *reason_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                const Portion *portion)
{
    const SampleKey *sample = &portion->count->key;
    if (profile_event(analysis->profile, sample->event)->kind != EVENT_WAIT)
        return NULL;
    return reason_name(activity_of_portion(analysis, portion).reason);
}

static void describe_reason(Analysis *analysis, const Query *query, const Group *group,
                            G_GNUC_UNUSED const char *value, Table *table)
{
    if (query_has_key(query, &key_lock) || query_has_key(query, &key_caller))
        return;
    g_autoptr(Shares) shares = shares_new();
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = &g_array_index(group->portions, Portion, i);
        const LockRow *lock = lock_of(analysis, portion).row;
        shares_add(shares, lock ? lock->label : activity_of_portion(analysis, portion).caller,
                   portion_period(portion));
    }
    g_autofree char *text = shares_text(shares);
    table_set_text(table, "where", text);
}

const Key key_reason = {
    "reason",
    .needs = KEEP_STACK | KEEP_ACCESS,
    .value = reason_value,
    .advice = "only waits have one: record with -e context-switches/period=1/ --switch-events -g",
    .details = (const Column[]){{"where"}, {NULL}},
    .describe = describe_reason,
    .needs_portions = true,
    .prepare = analysis_find_locks,
    .comment = comment_on_waits,
};
