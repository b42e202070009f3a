/* Choosing the views that answer a request. */
#include "base/error.h"
#include "base/text.h"
#include "view/annotate/annotate.h"
#include "view/breakdowns.h"
#include "view/views.h"

static bool add_tables(Result *result, Analysis *analysis, const View *view, GError **error)
{
    if (view->kind != VIEW_TABLE && view->query.keys)
        return misuse(error, "--by does not go with --callers, --callees or annotate");
    if (view->kind == VIEW_ANNOTATE)
        return (view->type ? layout_add : annotate_add)(result, analysis, view, error);
    if (view_is_tree(view))
        return tree_add(result, analysis, view, error);
    return (view->query.keys ? report_add : overview_add)(result, analysis, view, error);
}

static bool add_call_tree(Result *result, Analysis *analysis, const View *view, GError **error)
{
    TreeDetail detail = view->wants & WANT_LINES ? TREE_BY_ADDRESS : TREE_BY_NAME;
    result->call_tree = call_tree_new(analysis, &view->query, detail, error);
    return result->call_tree;
}

/* Where the page has a timeline, its flame graphs follow that. */
static bool add_flames(Result *result, Analysis *analysis, View view, GError **error)
{
    char *by_time[] = {(char *)key_time.name, NULL};
    if (result->timeline && result->timeline->count > 1) {
        view.query.keys = by_time;
        view.query.interval = result->timeline->interval;
    }
    return add_call_tree(result, analysis, &view, error);
}

/* What a page has beside the view's tables. The keys are for those alone. */
static bool add_extras(Result *result, Analysis *analysis, const View *view, GError **error)
{
    View plain = *view;
    plain.query.keys = NULL;
    if (view->type)
        return true;
    if (view_has_timeline(view) && !(page_timeline_add(result, analysis, view, error) &&
                                     breakdowns_add(result->timeline, analysis, view, error)))
        return false;
    if ((view->wants & WANT_STACKS) && analysis->profile->origin.has_stacks &&
        !add_flames(result, analysis, plain, error))
        return false;
    return !(view->wants & WANT_CODE) || page_add_code(result, analysis, &plain, error);
}

static bool add_stacks_alone(Result *result, Analysis *analysis, const View *view, GError **error)
{
    if (view->kind != VIEW_TABLE)
        return misuse(error, "this format holds whole stacks, and does not go with --callers, "
                             "--callees or annotate");
    if (!add_call_tree(result, analysis, view, error))
        return false;
    for (EventId id = 0; id < result->call_tree->events->len; id++) {
        const TreeEvent *event = tree_event(result->call_tree, id);
        double elided = percent_of((double)event->event.elided_period, (double)event->total.period);
        if (elided > 0)
            diagnose(result->diagnostics, SEVERITY_WARNING,
                     "%s leaves out %s%% of its samples; other tools will show shares of the rest",
                     analysis->profile->origin.name, text_decimal(elided, 2).text);
    }
    return true;
}

static bool add_all(Result *result, Analysis *analysis, const View *view, GError **error)
{
    if (view_needs(view) & ~analysis->profile->kept)
        return misuse(error,
                      "%s was opened without a key or filter that this query needs; open it "
                      "with the query's options",
                      analysis->profile->origin.name);
    if ((view->wants & WANT_STACKS) && !view_is_for_people(view))
        return add_stacks_alone(result, analysis, view, error);
    return add_tables(result, analysis, view, error) && add_extras(result, analysis, view, error);
}

Result *view_answer(Analysis *analysis, const View *asked, GError **error)
{
    View own = *asked, *view = &own;
    view->query.filters.without_switches = view_is_overview(view);
    view->query.filters.only_holders = query_has_key(&view->query, &key_holder);
    g_autoptr(Result) result = result_new(view->kind == VIEW_ANNOTATE ? "annotate" : "report");
    if (!add_all(result, analysis, view, error))
        return NULL;
    summary_add(result, analysis, view);
    diagnostics_append(result->diagnostics, analysis->diagnostics);
    return g_steal_pointer(&result);
}
