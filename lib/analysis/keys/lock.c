/* Keys that say which lock or cache line a sample is about, who held it, and why it waited. */
#include "analysis/holds.h"
#include "locks/answers.h"
#include "locks/data_names.h"

#include <inttypes.h>

static bool may_be_at_lock(Analysis *analysis, const SampleKey *sample)
{
    return locks_may_identify(analysis->locks, sample);
}

static const char *lock_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                              const Portion *portion)
{
    const LockRow *row =
        locks_identify(analysis->locks, &portion->count->key, portion->suspect).row;
    return row ? row->label : NULL;
}

static const char *partition_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                   const Portion *portion)
{
    LockId lock = locks_identify(analysis->locks, &portion->count->key, portion->suspect);
    if (!lock.word)
        return lock.row ? "" : NULL;
    const char **label = analysis_label(analysis, &key_partition, lock.word, 0);
    if (!*label) {
        g_autofree char *text = lock.partition >= 0
                                    ? g_strdup_printf("%" PRId64, lock.partition)
                                    : data_place(analysis->profile, analysis->images, lock.word);
        *label = string_pool_keep(analysis->strings, text);
    }
    return *label;
}

static const char *reason_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                const Portion *portion)
{
    const SampleKey *sample = &portion->count->key;
    if (sample->hold)
        return holder_state_names[portion_hold(analysis, portion)->state];
    if (profile_event(analysis->profile, sample->event)->kind != EVENT_WAIT)
        return NULL;
    return reason_names[locks_activity(analysis->locks, sample, portion->suspect).reason];
}

static const char *holder_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                const Portion *portion)
{
    return portion->count->key.hold
               ? hold_holder(analysis->profile, portion_hold(analysis, portion))
               : NULL;
}

static const char *cacheline_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    const CacheLine *line =
        locks_line(analysis->locks, &portion->count->key, query_line_size(query));
    return line ? line->label : NULL;
}

const Key key_lock = {
    "lock",
    .needs = KEEP_STACK | KEEP_ACCESS,
    .counting = COUNTS_BLAMED,
    .value = lock_value,
    .may_have_value = may_be_at_lock,
    .prepare = analysis_find_locks,
    .keeps_portions = true,
};

const Key key_partition = {
    "partition",
    .needs = KEEP_STACK | KEEP_ACCESS,
    .counting = COUNTS_BLAMED,
    .value = partition_value,
    .may_have_value = may_be_at_lock,
    .prepare = analysis_find_locks,
    .advice = "record with hotlock-record",
};

const Key key_reason = {
    "reason",
    .needs = KEEP_STACK | KEEP_ACCESS,
    .value = reason_value,
    .prepare = analysis_find_locks,
    .advice = "only waits have one: record with hotlock-record",
    .keeps_portions = true,
};

const Key key_holder = {
    "holder",
    .needs = KEEP_HOLDERS | KEEP_STACK | KEEP_ACCESS,
    .value = holder_value,
    .prepare = analysis_find_locks,
    .keeps_portions = true,
};

const Key key_cacheline = {
    "cacheline",
    .needs = KEEP_ACCESS | KEEP_DATA | KEEP_PID | KEEP_TID | KEEP_TIME,
    .counting = COUNTS_BLAMED,
    .value = cacheline_value,
    .prepare = analysis_find_locks,
    .advice = "record with -d --user-regs, or with perf mem record",
    .keeps_portions = true,
};
