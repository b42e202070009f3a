#include "view/annotate/annotate.h"

#include "base/error.h"

enum { USUAL_FUNCTIONS = 3 };

static bool has_no_code(Analysis *analysis, GError **error)
{
    const char *why = analysis_missing_binary(analysis)
                          ?: "that takes samples with addresses, as in a recording or opreport -d, "
                             "and a binary or a listing";
    return failure(error, "%s: nothing can be annotated: %s", analysis->profile->origin.name, why);
}

bool annotate_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    const Query *query = &view->query;
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    if (!costs)
        return false;
    if (costs->functions->len == 0 && costs->strays->len == 0)
        return has_no_code(analysis, error);
    size_t limit = view_row_limit(view, query->functions ? SIZE_MAX : USUAL_FUNCTIONS);
    bool for_people = view_is_for_people(view);
    Table *rows = !for_people || (view->wants & WANT_CODE) ? instructions_start(result) : NULL;
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (cost->rank >= limit)
            continue;
        g_autoptr(Annotation) annotation = annotation_new(analysis, query, costs, cost);
        if (rows)
            instructions_add(rows, annotation);
        if (for_people) {
            stalls_add(result, annotation);
            listing_add(result, annotation, view);
        }
    }
    if (rows && limit == SIZE_MAX)
        instructions_add_strays(rows, analysis, costs);
    if (for_people && costs->strays->len > 0 && (query->functions || costs->functions->len == 0))
        strays_add(result, analysis, costs);
    return true;
}
