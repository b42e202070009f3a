/* Keys that a sample carries itself: who ran, where and when, and which cache level served it. */
#include "analysis/keys/key.h"
#include "profile/slices.h"

static const Thread *thread_of(const Analysis *analysis, const Portion *portion)
{
    return profile_thread(analysis->profile, portion->count->key.thread);
}

static const char *number_label(Analysis *analysis, int32_t number)
{
    const char **label = analysis_label(analysis, &key_pid, NULL, (uint32_t)number);
    if (!*label)
        *label = number == UNKNOWN_ID ? "" : string_pool_printf(analysis->strings, "%d", number);
    return *label;
}

static const char *comm_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                              const Portion *portion)
{
    return profile_string(analysis->profile, thread_of(analysis, portion)->comm);
}

static const char *role_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                              const Portion *portion)
{
    const Thread *thread = thread_of(analysis, portion);
    return profile_string(analysis->profile, thread->role ?: thread->comm);
}

static const char *pid_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                             const Portion *portion)
{
    return number_label(analysis, thread_of(analysis, portion)->pid);
}

static const char *tid_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                             const Portion *portion)
{
    return number_label(analysis, thread_of(analysis, portion)->tid);
}

static const char *cpu_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                             const Portion *portion)
{
    return number_label(analysis, portion->count->key.cpu);
}

static const char *level_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    return profile_string(analysis->profile, portion->count->key.level);
}

static const char *time_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    const Origin *origin = &analysis->profile->origin;
    if (!origin->interval)
        return "";
    uint32_t time = portion->count->key.time,
             start = time - time % shown_interval(origin, query->interval);
    const char **label = analysis_label(analysis, &key_time, NULL, start);
    if (!*label) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        *label = string_pool_keep(analysis->strings,
                                  g_ascii_formatd(text, sizeof text, "%.10g", start / 1e3));
    }
    return *label;
}

static bool check_interval(Analysis *analysis, const Query *query, G_GNUC_UNUSED GError **error)
{
    const Origin *origin = &analysis->profile->origin;
    if (origin->interval && query->interval % origin->interval)
        analysis_warn(analysis, "keeps time in slices of %g s, so --interval is %g",
                      origin->interval / 1e3, shown_interval(origin, query->interval) / 1e3);
    return true;
}

const Key key_comm = {"comm", .needs = KEEP_COMM, .value = comm_value};
const Key key_role = {"role", .needs = KEEP_COMM, .value = role_value};
const Key key_pid = {"pid", .needs = KEEP_PID, .value = pid_value};
const Key key_tid = {"tid", .needs = KEEP_TID, .value = tid_value};

const Key key_cpu = {
    "cpu",
    .needs = KEEP_CPU,
    .value = cpu_value,
    .advice = "record with --sample-cpu",
};

const Key key_level = {
    "level",
    "mem",
    .needs = KEEP_LEVEL,
    .value = level_value,
    .advice = "only the samples of perf mem record have one",
};

const Key key_time = {
    "time",
    .needs = KEEP_TIME,
    .value = time_value,
    .prepare = check_interval,
    .advice = "times are in recordings, in the text of perf script, and in packs from format 2 on",
};
