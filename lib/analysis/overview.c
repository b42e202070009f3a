/* What hotlock-report shows when it is asked for nothing in particular. */
#include "analysis/filter.h"
#include "analysis/keys.h"
#include "analysis/report.h"
#include "analysis/views.h"

enum { USUAL_FUNCTIONS = 15, USUAL_STALLS = 10 };

/* A stall that takes less of its function than this is not what the function waits on. */
static const double NOTABLE_SHARE = 0.15;

typedef struct {
    Analysis *analysis;
    const Query *query;
    Groups *stalls; /* by image, symbol and stall */
} Waits;

static bool is_stall(const Portion *portion)
{
    return portion->suspect && portion->suspect->kind != KIND_OTHER;
}

/* Every wait is in the scheduler, so they have a section of their own. */
static bool is_running(const Group *group, const Profile *profile)
{
    return profile_event(profile, group->event)->kind != EVENT_WAIT;
}

static const char *describe_wait(const Waits *waits, const Group *stall, double share)
{
    const Suspect *suspect = stall->heaviest.suspect;
    const char *what = suspect_subject(waits->analysis, waits->query, &stall->heaviest);
    return string_pool_printf(waits->analysis->strings, "%3.0f%% %-7s %s", 100 * share,
                              suspect_kind_label(waits->analysis, suspect), what);
}

static const char *waiting_on(const Group *function, void *data)
{
    const Waits *waits = data;
    for (guint i = 0; i < waits->stalls->groups->len; i++) {
        const Group *stall = groups_at(waits->stalls, i);
        if (stall->event != function->event ||
            !g_str_equal(stall->values[1], function->values[1]) ||
            !g_str_equal(stall->values[0], function->values[0]))
            continue;
        double share = sum_value(stall->period) / sum_value(function->period);
        return share >= NOTABLE_SHARE ? describe_wait(waits, stall, share) : NULL;
    }
    return NULL;
}

static bool add_functions(Result *result, Analysis *analysis, const Query *query, Groups *functions,
                          GError **error)
{
    Report report = {analysis, query, functions, query_row_limit(query, USUAL_FUNCTIONS)};
    report_add_for_machines(result, "report", &report);
    if (!(query->wants & WANT_PEOPLE))
        return true;

    /* Each stall goes under the function that its samples fell in, also with --inline. */
    Query sampled = *query;
    sampled.raw = true;
    g_autoptr(Groups) stalls = groups_where(
        analysis, &sampled, (const char *[]){"image", "symbol", "stall", NULL}, is_stall, error);
    if (!stalls)
        return false;
    groups_keep(functions, is_running, analysis->profile);
    report.remark_heading = "waiting on";
    report.remark = waiting_on;
    report.data = &(Waits){analysis, query, stalls};
    report_add_for_people(result, "Functions", &report);
    return true;
}

static bool add_stalls(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    g_autoptr(Groups) stalls =
        groups_where(analysis, query, (const char *[]){"stall", NULL}, is_stall, error);
    if (!stalls)
        return false;
    Report report = {analysis, query, stalls, query_row_limit(query, USUAL_STALLS)};
    if (!(query->wants & WANT_PEOPLE)) {
        report_add_for_machines(result, "stalls", &report);
    } else if (stalls->groups->len > 0) {
        report_add_for_people(result, "Stalls", &report);
        table_add_note(result->tables->pdata[result->tables->len - 1],
                       "A ? marks uncertain blame; hotlock-annotate FUNCTION says why.");
    }
    return true;
}

bool overview_add(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, &query->filters, error))
        return false;
    G_GNUC_UNUSED g_autoptr(Decoding) decoding = selection_decode_ahead(&selection, analysis);
    /* These two come first since they give the other threads the most time to decode. */
    g_autoptr(Groups) functions =
        groups_by(analysis, query, (const char *[]){"image", "symbol", NULL}, error);
    g_autoptr(Groups) locks =
        functions ? groups_by(analysis, query, (const char *[]){"lock", NULL}, error) : NULL;
    return locks && add_functions(result, analysis, query, functions, error) &&
           add_stalls(result, analysis, query, error) &&
           overview_add_locks(result, analysis, query, locks, error);
}
