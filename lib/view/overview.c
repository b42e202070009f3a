/* What hotlock-report shows when it is asked for nothing in particular. */
#include "analysis/selection.h"
#include "view/phrases.h"
#include "view/report.h"

enum { USUAL_FUNCTIONS = 15, USUAL_STALLS = 10 };

/* A stall that takes less of its function than this is not what the function waits on. */
static const double NOTABLE_SHARE = 0.15;

static const char *waiting_on(const Report *report, const Group *function)
{
    Analysis *analysis = report->analysis;
    RowId row = group_row(report->groups, function);
    const Group *stall = groups_within(report->data, &row);
    double share = stall ? sum_value(stall->period) / sum_value(function->period) : 0;
    if (!stall || !(share >= NOTABLE_SHARE))
        return NULL;
    return string_pool_printf(analysis->strings, "%3.0f%% %-7s %s", 100 * share,
                              suspect_kind_label(analysis, stall->heaviest.suspect),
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
    Query query = view->query;
    query.raw = query.filters.only_stalls = true;
    g_autoptr(Groups) stalls =
        groups_by(analysis, &query, (const char *[]){"image", "symbol", "stall", NULL}, error);
    if (!stalls)
        return false;
    report.data = stalls;
    report_add_running(result, "Functions", &report);
    return true;
}

static bool add_stalls(Result *result, Analysis *analysis, const View *view, GError **error)
{
    Query query = view->query;
    query.filters.only_stalls = true;
    g_autoptr(Groups) stalls = groups_by(analysis, &query, (const char *[]){"stall", NULL}, error);
    if (!stalls)
        return false;
    Report report = {analysis, view, stalls, USUAL_STALLS};
    if (!view_is_for_people(view)) {
        report_add_for_machines(result, "stalls", &report);
        return true;
    }
    Table *table = report_add_running(result, "Stalls", &report);
    if (table)
        table_add_note(table, "A ? marks uncertain blame; hotlock-annotate FUNCTION says why.");
    return true;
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
    g_autoptr(Groups) locks =
        functions ? groups_by(analysis, query, (const char *[]){"lock", NULL}, error) : NULL;
    return locks && add_functions(result, analysis, view, functions, error) &&
           add_stalls(result, analysis, view, error) &&
           overview_add_locks(result, analysis, view, locks, error);
}
