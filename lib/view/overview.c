/* What hotlock-report shows when it is asked for nothing in particular. */
#include "view/overview.h"
#include "analysis/selection.h"
#include "analysis/top_stalls.h"
#include "holders/contention.h"
#include "view/phrases.h"

enum { USUAL_FUNCTIONS = 15, USUAL_STALLS = 10, KIND_WIDTH = 7, WIDTH_WITH_CAUSE = 13 };

/* A stall that takes less of its function than this is not what the function waits on. */
static const double NOTABLE_SHARE = 0.15;
static const double NOTABLE_FALSE_SHARING = 5; /* percent */

static const char *waiting_on(const Report *report, const Group *function)
{
    Analysis *analysis = report->analysis;
    const Group *stall = groups_within(report->data, report->groups, function);
    double share = stall ? sum_value(stall->period) / sum_value(function->period) : 0;
    if (!stall || !(share >= NOTABLE_SHARE))
        return NULL;
    return string_pool_printf(analysis->strings, "%3.0f%% %-*s %s", 100 * share,
                              profile_has_data_addresses(analysis->profile) ? WIDTH_WITH_CAUSE
                                                                            : KIND_WIDTH,
                              suspect_label(analysis, stall->heaviest.suspect),
                              portion_subject(analysis, &report->view->query, &stall->heaviest));
}

/* Every wait is in the scheduler, so people get those in a section of their own. */
static bool add_functions(Result *result, Analysis *analysis, const View *view,
                          const Groups *functions, GError **error)
{
    Report report = {analysis, view, functions, USUAL_FUNCTIONS, "waiting on", waiting_on};
    report_add_for_machines(result, "report", &report);
    if (!view_is_for_people(view))
        return true;

    /* Each stall goes under the function that its samples fell in, also with --inline. */
    g_autoptr(Groups) stalls = stalls_of_top_functions(
        analysis, &view->query, functions, view_row_limit(view, USUAL_FUNCTIONS), error);
    if (!stalls)
        return false;
    report.data = stalls;
    report_add_running(result, "Functions", &report);
    report_add_holding(result, "Functions in critical sections", &report);
    return true;
}

/* Padding is so cheap a cure that it is worth a line of its own. */
static void note_false_sharing(Table *table, const Report *report)
{
    const Groups *stalls = report->groups;
    const Group *worst = NULL;
    double percent = 0;
    for (guint i = 0; i < stalls->groups->len; i++) {
        const Group *stall = groups_at(stalls, i);
        if (worst ? stall->event != worst->event : stall->heaviest.count->key.hold)
            continue;
        Cause cause = analysis_cause(report->analysis, stall->heaviest.suspect);
        if (cause.kind != CAUSE_SHARED || !cause.is_false_sharing)
            continue;
        worst = worst ?: stall;
        percent += group_percent(stalls, stall);
    }
    if (worst && percent >= NOTABLE_FALSE_SHARING)
        table_add_note(table,
                       "False sharing takes %.0f%% of the samples, most at %s; --by cacheline "
                       "shows the lines.",
                       percent,
                       portion_subject(report->analysis, &report->view->query, &worst->heaviest));
}

static bool add_stalls(Result *result, Analysis *analysis, const View *view, GError **error)
{
    g_autoptr(Groups) stalls =
        top_stalls(analysis, &view->query, view_row_limit(view, USUAL_STALLS), error);
    if (!stalls)
        return false;
    Report report = {analysis, view, stalls, USUAL_STALLS};
    if (!view_is_for_people(view)) {
        report_add_for_machines(result, "stalls", &report);
        return true;
    }
    Table *table = report_add_running(result, "Stalls", &report);
    if (table)
        note_false_sharing(table, &report);
    table = report_add_holding(result, "Stalls in critical sections", &report) ?: table;
    if (table)
        table_add_note(table, "A ? marks uncertain blame; hotlock-annotate FUNCTION says why.");
    return true;
}

static void overview_clear(Overview *overview)
{
    g_clear_pointer(&overview->ceilings, g_array_unref);
    groups_free(overview->holders);
    if (overview->locks)
        lock_costs_clear(&overview->costs);
    groups_free(overview->locks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overview, overview_clear)

/* Filters on threads and code are about the waiters, and would hide those who blocked them. */
static bool keeps_holders(const Filters *filters)
{
    for (char **condition = filters->where; condition && *condition; condition++)
        if (!g_str_has_prefix(*condition, "lock="))
            return false;
    return !(filters->events || filters->images || filters->symbols || filters->callers ||
             filters->reasons || filters->comms || filters->pids || filters->tids || filters->cpus);
}

static bool find_holders(Overview *overview, GError **error)
{
    const Filters *filters = &overview->view->query.filters;
    const Profile *profile = overview->analysis->profile;
    if (!profile_has_holders(profile) || !keeps_holders(filters))
        return true;
    /* So that a pack, which has them anyway, gives the same overview as its recording. */
    if (!(overview->view->wants & WANT_ALL) && !profile->origin.is_sum &&
        !holders_may_matter(profile, overview->analysis->blame, overview->analysis->locks))
        return true;
    Query query = overview->view->query;
    query.filters.only_holders = true;
    overview->holders =
        groups_by(overview->analysis, &query, (const char *[]){"lock", "holder", NULL}, error);
    if (overview->holders)
        overview->ceilings = ceilings_of(overview->analysis, overview->holders);
    return overview->holders;
}

static bool find_locks(Overview *overview, GError **error)
{
    const Query *query = &overview->view->query;
    const Filters *filters = &query->filters;
    overview->is_whole =
        !(filters->events || filters->images || filters->symbols || filters->callers ||
          filters->locks || filters->reasons || filters->where);
    overview->locks = groups_by(overview->analysis, query, (const char *[]){"lock", NULL}, error);
    if (overview->locks)
        overview->costs = lock_costs(overview->analysis, overview->locks);
    return overview->locks && find_holders(overview, error);
}

/* With --event held or blocking, the holders are what was asked for. */
static bool add_asked_holders(Result *result, const Overview *overview, GError **error)
{
    const View *view = overview->view;
    if (!(query_needs(&view->query) & KEEP_HOLDERS))
        return true;
    g_autoptr(Groups) holders = groups_by(overview->analysis, &view->query,
                                          (const char *[]){"lock", "holder", NULL}, error);
    if (holders)
        report_add_holding(result, "Holders",
                           &(Report){overview->analysis, view, holders, USUAL_FUNCTIONS});
    return holders;
}

/* Where threads wait, that is the answer, and the functions come after it. */
static bool add_for_people(Result *result, const Overview *overview, const Groups *functions,
                           GError **error)
{
    const GArray *locks = overview->costs.locks;
    bool leads_with_locks =
        overview->holders && locks->len && g_array_index(locks, LockCost, 0).is_contended;
    if (!overview_add_time(result, overview, error) || !add_asked_holders(result, overview, error))
        return false;
    if (leads_with_locks)
        overview_add_locks(result, overview);
    if (!add_functions(result, overview->analysis, overview->view, functions, error) ||
        !add_stalls(result, overview->analysis, overview->view, error))
        return false;
    if (!leads_with_locks)
        overview_add_locks(result, overview);
    return overview_add_waits(result, overview, error);
}

static bool add_for_machines(Result *result, const Overview *overview, const Groups *functions,
                             GError **error)
{
    if (!add_functions(result, overview->analysis, overview->view, functions, error) ||
        !add_stalls(result, overview->analysis, overview->view, error))
        return false;
    overview_add_locks(result, overview);
    if (!overview_add_waits(result, overview, error))
        return false;
    holders_add_for_machines(result, overview);
    return overview_add_time(result, overview, error);
}

bool overview_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    const Query *query = &view->query;
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, query, error))
        return false;
    G_GNUC_UNUSED g_autoptr(Decoding) decoding = selection_decode_ahead(&selection);
    /* These two come first since they give the other threads the most time to decode. */
    g_autoptr(Groups) functions =
        groups_by(analysis, query, (const char *[]){"image", "symbol", NULL}, error);
    g_auto(Overview) overview = {analysis, view};
    return functions && find_locks(&overview, error) &&
           (view_is_for_people(view) ? add_for_people : add_for_machines)(result, &overview,
                                                                          functions, error);
}
