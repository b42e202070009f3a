/* The overview's account of locks: by family, the hottest ones, and time off the CPU. */
#include "analysis/lock_usage.h"
#include "base/text.h"
#include "view/phrases.h"
#include "view/report.h"

enum { USUAL_FAMILIES = 8, USUAL_LOCKS = 10, USUAL_WAITS = 10 };

static Table *add_family_table(Result *result, Audience audience)
{
    static const Column columns[] = {
        {"event", .audience = FOR_MACHINES},
        {"percent", "share", COLUMN_PERCENT},
        {"acquiring", .type = COLUMN_PERCENT},
        {"spinning", .type = COLUMN_PERCENT},
        {"releasing", .type = COLUMN_PERCENT},
        {"family"},
        {"samples", .type = COLUMN_REAL, .audience = FOR_MACHINES},
        {"period", .type = COLUMN_COUNT, .audience = FOR_MACHINES},
        {"callers"},
    };
    Table *table =
        result_add_table(result, audience == FOR_PEOPLE ? "locks" : "lock_families", audience);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

/* Returns the event's share that is lock time, the families without a row included. */
static double add_families(Table *table, const Report *locks, EventId id)
{
    const Event *event = profile_event(locks->analysis->profile, id);
    g_autoptr(GArray) families = lock_families(locks->analysis, locks->groups, id);
    double whole = (double)locks->groups->totals[id].period, period = 0;
    for (guint i = 0; i < families->len; i++) {
        const FamilyUsage *family = &g_array_index(families, FamilyUsage, i);
        period += family->period;
        if (i >= view_row_limit(locks->view, USUAL_FAMILIES))
            continue;
        g_autofree char *callers = shares_text(family->callers);
        table_add_row(table);
        table_set_text(table, "event", event->name);
        table_set_text(table, "family", family->name);
        table_set_real(table, "percent", percent_of(family->period, whole));
        for (int phase = PHASE_ACQUIRING; phase < PHASE_COUNT; phase++)
            if (family->phases[phase] > 0 || table->audience != FOR_PEOPLE)
                table_set_real(table, phase_name(phase), percent_of(family->phases[phase], whole));
        table_set_text(table, "callers", callers);
        if (!event->shares_only) {
            table_set_real(table, "samples", family->samples);
            table_set_whole(table, "period", sum_rounded((Sum){.split = family->period}));
        }
    }
    return percent_of(period, whole);
}

/* The first event of time that has lock time, or failing that any other but waits. Else NULL. */
static const Group *main_group(const Report *locks)
{
    const Group *found = NULL;
    for (guint i = 0; i < locks->groups->groups->len; i++) {
        const Group *group = groups_at(locks->groups, i);
        EventKind kind = profile_event(locks->analysis->profile, group->event)->kind;
        if (kind == EVENT_TIME)
            return group;
        found = found ?: kind == EVENT_WAIT ? NULL : group;
    }
    return found;
}

static void add_for_people(Result *result, const Report *locks)
{
    const Profile *profile = locks->analysis->profile;
    const Group *first = main_group(locks);
    Table *last = NULL;
    if (first) {
        last = add_family_table(result, FOR_PEOPLE);
        double percent = add_families(last, locks, first->event);
        const char *event =
            profile->events->len > 1 ? profile_event(profile, first->event)->name : NULL;
        table_set_title(last, "Locks: %s%% of all samples%s%s", text_decimal(percent, 1).text,
                        event ? " of " : "", event ?: "");
    }
    /* With neither callers nor addresses, the locks would only repeat the families. */
    if (profile->origin.has_stacks || locks_have_addresses(profile)) {
        last = report_add_running(result, "Hottest locks", locks) ?: last;
        last = report_add_asleep(result, "Asleep on locks", locks) ?: last;
    }
    const char *advice = last ? lock_advice(locks->analysis) : NULL;
    if (advice)
        table_add_note(last, "%c%s.", g_ascii_toupper(*advice), advice + 1);
}

static void add_for_machines(Result *result, const Report *locks)
{
    Table *table = add_family_table(result, FOR_MACHINES);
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

static bool add_waits(Result *result, Analysis *analysis, const View *view, GError **error)
{
    static const char *const by_thread[] = {"comm", "tid", "reason", NULL};
    static const char *const by_reason[] = {"reason", NULL};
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
    return true;
}

bool overview_add_locks(Result *result, Analysis *analysis, const View *view, const Groups *locks,
                        GError **error)
{
    Report report = {analysis, view, locks, USUAL_LOCKS};
    (view_is_for_people(view) ? add_for_people : add_for_machines)(result, &report);
    return !has_waits(analysis->profile, locks->totals) || add_waits(result, analysis, view, error);
}
