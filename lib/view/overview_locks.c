/* The overview's account of locks, and of time off the CPU. */
#include "base/text.h"
#include "view/details.h"
#include "view/overview.h"
#include "view/phrases.h"

enum { USUAL_FAMILIES = 8, USUAL_LOCKS = 10, USUAL_QUIET_LOCKS = 5, USUAL_WAITS = 10 };

/* A lock with less of the waiting than this gets no lines about its holders. */
static const double COSTLY_SHARE = 0.03;

static Table *add_family_table(Result *result)
{
    static const Column columns[] = {
        {"event"},
        {"percent", .type = COLUMN_PERCENT},
        {"acquiring", .type = COLUMN_PERCENT},
        {"spinning", .type = COLUMN_PERCENT},
        {"releasing", .type = COLUMN_PERCENT},
        {"family"},
        {"samples", .type = COLUMN_REAL},
        {"period", .type = COLUMN_COUNT},
        {"callers"},
    };
    Table *table = result_add_table(result, "lock_families", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static void add_families(Table *table, const Report *locks, EventId id)
{
    const Event *event = profile_event(locks->analysis->profile, id);
    g_autoptr(GArray) families = lock_families(locks->analysis, locks->groups, id);
    double whole = (double)locks->groups->totals[id].period;
    for (guint i = 0; i < MIN(families->len, view_row_limit(locks->view, USUAL_FAMILIES)); i++) {
        const FamilyUsage *family = &g_array_index(families, FamilyUsage, i);
        g_autofree char *callers = shares_text(family->callers);
        table_add_row(table);
        table_set_text(table, "event", event->name);
        table_set_text(table, "family", family->name);
        table_set_real(table, "percent", percent_of(family->period, whole));
        for (int phase = PHASE_ACQUIRING; phase < PHASE_COUNT; phase++)
            table_set_real(table, phase_name(phase), percent_of(family->phases[phase], whole));
        table_set_text(table, "callers", callers);
        if (!event->shares_only) {
            table_set_real(table, "samples", family->samples);
            table_set_whole(table, "period", sum_rounded((Sum){.split = family->period}));
        }
    }
}

static void set_callers(Table *table, Analysis *analysis, const Group *group)
{
    g_autoptr(Shares) callers = lock_callers(analysis, group);
    g_autofree char *text = shares_text(callers);
    const LockRow *row = lock_usage(analysis, group).row;
    /* The label of any other row has its one caller. */
    if (row->is_named || (row->takers && row->takers[0] && row->takers[1]))
        table_set_text(table, "callers", text);
    table_set_text(table, "likely", row->likely);
}

static void add_lock(Table *table, const Report *locks, const LockCosts *costs,
                     const LockCost *cost)
{
    uint32_t members = 0;
    table_add_row(table);
    table_set_text(table, "lock", cost->label);
    topic_set_key(table_topic(table), "lock", cost->label);
    if (cost->running) {
        double percent = group_percent(locks->groups, cost->running);
        members = lock_usage(locks->analysis, cost->running).members;
        table_set_real(table, "percent", percent);
        if (cost->spinning > 0 && isnan(costs->seconds_a_period))
            table_set_real(table, "spinning_percent",
                           percent * cost->spinning / sum_value(cost->running->period));
        else if (cost->spinning > 0)
            table_set_real(table, "spinning", cost->spinning * costs->seconds_a_period);
    }
    if (cost->asleep) {
        members = MAX(members, lock_usage(locks->analysis, cost->asleep).members);
        table_set_real(table, "asleep", sum_value(cost->asleep->period) / 1e9);
        details_set_wait_lengths(table, cost->asleep);
    }
    if (members > 1)
        table_set_whole(table, "locks", members);
    set_callers(table, locks->analysis, cost->is_contended && cost->asleep ? cost->asleep : cost->running ?: cost->asleep);
}

static Table *add_lock_table(Result *result, const LockCosts *costs)
{
    static const Column columns[] = {
        {"asleep", "asleep s", COLUMN_REAL},
        {"spinning", "spinning s", COLUMN_REAL},
        {"spinning_percent", "spinning", COLUMN_PERCENT},
        {"percent", "of CPU", COLUMN_PERCENT},
        {"held", .type = COLUMN_PERCENT},
        {"lock"},
        {"likely"},
        {"locks", .type = COLUMN_COUNT},
        {"longest", "longest ms", COLUMN_REAL},
        {"p99", "p99 ms", COLUMN_REAL},
        {"callers"},
    };
    Table *table = result_add_table(result, "locks", FOR_PEOPLE);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    if (costs->event)
        table_set_title(table, "Locks: %s%% of all samples", text_decimal(costs->percent, 1).text);
    else
        table_set_title(table, "Locks");
    return table;
}

static double all_waiting(const LockCosts *costs)
{
    double seconds = 0;
    for (guint i = 0; i < costs->locks->len; i++)
        seconds += g_array_index(costs->locks, LockCost, i).seconds;
    return seconds;
}

static void add_for_people(Result *result, const Overview *overview, const Report *locks)
{
    const LockCosts *costs = &overview->costs;
    double waiting = all_waiting(costs);
    size_t shown[2] = {0};
    size_t limits[] = {view_row_limit(locks->view, USUAL_QUIET_LOCKS),
                       view_row_limit(locks->view, USUAL_LOCKS)};
    Table *table = NULL;
    for (guint i = 0; i < costs->locks->len; i++) {
        const LockCost *cost = &g_array_index(costs->locks, LockCost, i);
        if ((report_is_trifle(locks, cost->running) && report_is_trifle(locks, cost->asleep)) ||
            shown[cost->is_contended] == limits[cost->is_contended])
            continue;
        table = table ?: add_lock_table(result, costs);
        if (!shown[cost->is_contended]++ && !cost->is_contended)
            table_add_remark(table, profile_has_waits(locks->analysis->profile)
                                        ? "Used often, with little or no waiting:"
                                        : "Used often, with little or no spinning:")
                ->tone = TONE_FAINT;
        add_lock(table, locks, costs, cost);
        table_set_real(table, "held", holders_held_percent(overview, cost->label));
        if (cost->is_contended && cost->seconds >= COSTLY_SHARE * waiting)
            holders_add_remarks(table, overview, cost->label);
    }
    if (holders_have_ceiling(overview))
        holders_add_ceiling(table ?: add_lock_table(result, costs), overview);
}

static void add_for_machines(Result *result, const Report *locks)
{
    Table *table = add_family_table(result);
    for (guint i = 0; i < locks->groups->groups->len; i++) {
        const Group *group = groups_at(locks->groups, i);
        if (i == 0 || group[-1].event != group->event)
            add_families(table, locks, group->event);
    }
    report_add_for_machines(result, "locks", locks);
}

static bool has_waits(const Profile *profile, const Amount *totals)
{
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->kind == EVENT_WAIT && totals[id].period)
            return true;
    return false;
}

bool overview_add_waits(Result *result, const Overview *overview, GError **error)
{
    static const char *const by_thread[] = {"comm", "tid", "reason", NULL};
    static const char *const by_reason[] = {"reason", NULL};
    Analysis *analysis = overview->analysis;
    const View *view = overview->view;
    if (!has_waits(analysis->profile, overview->locks->totals))
        return true;
    bool lacks_stacks = waits_lack_stacks(analysis->profile);
    bool has_threads = analysis->profile->kept & KEEP_TID;
    g_autoptr(Groups) waits = groups_by(analysis, &view->query,
                                        lacks_stacks && has_threads ? by_thread : by_reason, error);
    if (!waits)
        return false;
    Report report = {analysis, view, waits, USUAL_WAITS};
    if (!view_is_for_people(view)) {
        report_add_for_machines(result, "waits", &report);
        return true;
    }
    Table *table = report_add_asleep(result, "Off the CPU", &report);
    if (table && lacks_stacks)
        table_add_note(table, "No reasons are known: " WAIT_ADVICE ".");
    else if (table && analysis->profile->origin.unseen)
        table_add_note(table, "other: sleeps that were not sampled, such as those for a client.");
    return true;
}

void overview_add_locks(Result *result, const Overview *overview)
{
    Report report = {overview->analysis, overview->view, overview->locks, USUAL_LOCKS};
    if (view_is_for_people(overview->view))
        add_for_people(result, overview, &report);
    else
        add_for_machines(result, &report);
}
