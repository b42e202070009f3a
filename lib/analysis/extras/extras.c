#include "analysis/extras/extras.h"

#include "base/error.h"

bool extras_add(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    if (extras_replace_view(query)) {
        if (query->view != VIEW_TABLE)
            return misuse(error, "this format holds whole stacks, and does not go with --callers, "
                                 "--callees or annotate");
        return extras_add_stacks(result, analysis, query, error);
    }
    if (query->type)
        return true;
    /* Beside a view, the keys are the view's own. */
    Query plain = *query;
    plain.keys = NULL;
    if ((query->wants & WANT_STACKS) && analysis->profile->origin.has_stacks &&
        !extras_add_stacks(result, analysis, &plain, error))
        return false;
    return !(query->wants & WANT_CODE) || extras_add_code(result, analysis, &plain, error);
}
