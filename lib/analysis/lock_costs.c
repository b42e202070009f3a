#include "analysis/lock_costs.h"

#include "events/twins.h"

/* Waiting that is less than this share of a lock's time on the CPU does not make it contended. */
static const double NOTABLE_WAITING = 0.1;

/* The first event of time that has lock time, or failing that any other but waits. Else NULL. */
static const Group *main_group(const Profile *profile, const Groups *groups)
{
    const Group *found = NULL;
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        EventKind kind = profile_event(profile, group->event)->kind;
        if (kind == EVENT_TIME)
            return group;
        found = found ?: event_is_of_spells(profile_event(profile, group->event)) ? NULL : group;
    }
    return found;
}

double seconds_a_period(const Event *event, Amount total)
{
    if (event->in_nanoseconds && !event->shares_only)
        return 1e-9;
    bool is_steady = event->kind == EVENT_TIME && event->frequency && total.samples && total.period;
    return is_steady ? (double)total.samples / (double)event->frequency / (double)total.period
                     : NAN;
}

bool portion_is_spinning(Analysis *analysis, const LockCost *cost, const Portion *portion)
{
    Activity activity = locks_activity(analysis->locks, &portion->count->key, portion->suspect);
    return activity.phase == PHASE_SPINNING || activity.is_in_call ||
           (cost->retries && activity.phase == PHASE_ACQUIRING);
}

static double spinning_period(Analysis *analysis, const LockCost *cost)
{
    double period = 0;
    for (guint i = 0; cost->running && i < cost->running->portions->len; i++)
        if (portion_is_spinning(analysis, cost, group_portion(cost->running, i)))
            period += portion_period(group_portion(cost->running, i));
    return period;
}

static double period_of(const Group *group)
{
    return group ? sum_value(group->period) : 0;
}

static void add_up(Analysis *analysis, const LockCosts *costs, LockCost *cost)
{
    double scale = isnan(costs->seconds_a_period) ? 1e-9 : costs->seconds_a_period;
    cost->spinning = spinning_period(analysis, cost) * costs->scale;
    cost->seconds = cost->spinning * scale + period_of(cost->asleep) * 1e-9;
    cost->is_contended = cost->seconds > NOTABLE_WAITING * period_of(cost->running) * scale;
}

/* A loop of nothing but attempts looks like a lock that is taken at once. Its holders tell. */
static void find_retries(Analysis *analysis, LockCosts *costs, const Interner *by_label)
{
    const Profile *profile = analysis->profile;
    EventId blocking;
    if (isnan(costs->seconds_a_period) || !profile_find_event(profile, "blocking", &blocking))
        return;
    g_autofree double *blocked = g_new0(double, costs->locks->len);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (count->key.event != blocking)
            continue;
        uint64_t label = (uintptr_t)locks_identify(analysis->locks, &count->key, NULL).row->label;
        uint32_t id = interner_find(by_label, &label, sizeof label);
        if (id != NOT_INTERNED)
            blocked[id] += (double)count->amount.period * 1e-9;
    }
    for (guint i = 0; i < costs->locks->len; i++) {
        LockCost *cost = &g_array_index(costs->locks, LockCost, i);
        cost->retries = !cost->is_contended &&
                        blocked[i] > period_of(cost->running) * costs->seconds_a_period / 2;
        if (cost->retries)
            add_up(analysis, costs, cost);
    }
}

static int compare_costs(const void *left, const void *right)
{
    const LockCost *a = left, *b = right;
    if (a->is_contended != b->is_contended)
        return a->is_contended ? -1 : 1;
    double here = a->is_contended ? a->seconds : period_of(a->running);
    double there = b->is_contended ? b->seconds : period_of(b->running);
    return fabs(here - there) > 1e-10 * here ? (here < there) - (here > there)
                                             : strcmp(a->label, b->label);
}

static void group_free(void *group)
{
    group_clear(group);
    g_free(group);
}

static void add_running(LockCosts *costs, LockCost *cost, const Group *group, EventId leader)
{
    Group *joined = (Group *)cost->running;
    if (!joined) {
        cost->running = joined = g_new0(Group, 1);
        joined->portions = g_array_new(FALSE, FALSE, sizeof(Portion));
        g_ptr_array_add(costs->joined, joined);
    }
    Group scaled = *group;
    scaled.event = leader;
    scaled.period = (Sum){.split = sum_value(group->period) * costs->scale};
    group_join(joined, &scaled);
}

/* `leader` is the main event, if there is one. */
static void gather_locks(LockCosts *costs, const Profile *profile, const Groups *groups,
                         const Twins *twins, EventId leader, Interner *by_label)
{
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        bool is_asleep = profile_event(profile, group->event)->kind == EVENT_WAIT;
        if (!is_asleep && (!costs->event || twins->leaders[group->event] != leader))
            continue;
        uint32_t id =
            interner_add(by_label, &(uint64_t){(uintptr_t)group->values[0]}, sizeof(uint64_t));
        if (id == costs->locks->len)
            g_array_append_vals(costs->locks, &(LockCost){group->values[0]}, 1);
        LockCost *cost = &g_array_index(costs->locks, LockCost, id);
        if (is_asleep) {
            cost->asleep = group;
            continue;
        }
        add_running(costs, cost, group, leader);
        costs->percent +=
            percent_of(sum_value(group->period), (double)twins->totals[leader].period);
    }
}

LockCosts lock_costs(Analysis *analysis, const Groups *groups)
{
    const Profile *profile = analysis->profile;
    g_auto(Twins) twins = twins_find(profile, groups->totals);
    const Group *first = main_group(profile, groups);
    EventId leader = first ? twins.leaders[first->event] : 0;
    LockCosts costs = {g_array_new(FALSE, FALSE, sizeof(LockCost)), .seconds_a_period = NAN,
                       .scale = 1, .joined = g_ptr_array_new_with_free_func(group_free)};
    if (first) {
        Amount total = twins.totals[leader];
        costs.event = profile_event(profile, leader);
        if (total.period)
            costs.scale = (double)groups->totals[leader].period / (double)total.period;
        costs.seconds_a_period = seconds_a_period(costs.event, total) / costs.scale;
    }
    g_auto(Interner) by_label;
    interner_init(&by_label, sizeof(uint64_t), sizeof(uint64_t));
    gather_locks(&costs, profile, groups, &twins, leader, &by_label);
    for (guint i = 0; i < costs.locks->len; i++)
        add_up(analysis, &costs, &g_array_index(costs.locks, LockCost, i));
    find_retries(analysis, &costs, &by_label);
    g_array_sort(costs.locks, compare_costs);
    return costs;
}

void lock_costs_clear(LockCosts *costs)
{
    g_array_unref(costs->locks);
    g_ptr_array_unref(costs->joined);
}
