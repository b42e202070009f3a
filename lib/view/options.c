#include "analysis/keys/key.h"
#include "base/error.h"
#include "view/view.h"

enum { LONG_TABLE_FACTOR = 50 };

static bool parse_limit(const char *value, void *field, GError **error)
{
    Limit *limit = field;
    if (!option_parse_number(value, &limit->rows, error))
        return false;
    limit->is_set = true;
    return true;
}

static bool parse_percentage(const char *value, void *field, GError **error)
{
    char *rest;
    double percent = g_ascii_strtod(value, &rest);
    if (rest == value || (*rest && !g_str_equal(rest, "%")) || !(percent >= 0 && percent <= 100))
        return misuse(error, "'%s' is not a percentage", value);
    *(Percentage *)field = (Percentage){true, percent};
    return true;
}

static bool parse_view(const char *value, void *field, GError **error)
{
    int view = option_choose(
        value, (const char *[]){"table", "callers", "callees", "annotate", "children", NULL},
        error);
    if (view >= 0)
        *(ViewKind *)field = (ViewKind)view;
    return view >= 0;
}

const Option view_options[] = {
    {"view", OPTION_PARSED, offsetof(View, kind), parse_view},
    {"limit", OPTION_PARSED, offsetof(View, limit), parse_limit},
    {"depth", OPTION_PARSED, offsetof(View, depth), parse_limit},
    {"percent-limit", OPTION_PARSED, offsetof(View, least), parse_percentage},
    {"type", OPTION_TEXT, offsetof(View, type)},
    {"root", OPTION_LIST, offsetof(View, roots)},
    {"show-nr-samples", OPTION_FLAG, offsetof(View, with_samples)},
    {"full", OPTION_FLAG, offsetof(View, full)},
    {NULL},
};

Keep view_needs(const View *view)
{
    Keep needs = query_needs(&view->query);
    if (view->kind == VIEW_ANNOTATE || (view->wants & WANT_CODE))
        needs |= KEEP_CALLER;
    if (view->type)
        needs |= KEEP_PID | KEEP_TID | KEEP_ACCESS | KEEP_DATA;
    if (view_is_overview(view) || view_is_tree(view) || (view->wants & WANT_STACKS))
        needs |= KEEP_STACK | KEEP_CALLER;
    return needs | (view_is_overview(view) ? KEEP_ACCESS : 0);
}

bool view_shows_stalls(const View *view)
{
    return view->kind == VIEW_ANNOTATE || (view->wants & WANT_CODE) ||
           (view_is_overview(view) && (view_is_for_people(view) || !(view->wants & WANT_STACKS))) ||
           query_has_key(&view->query, &key_stall);
}

size_t view_row_limit(const View *view, size_t usual)
{
    if (view->limit.is_set)
        return view->limit.rows ? view->limit.rows : SIZE_MAX;
    if ((view->wants & WANT_LONG_TABLES) &&
        (view->kind == VIEW_TABLE || view->kind == VIEW_CHILDREN))
        return LONG_TABLE_FACTOR * usual;
    return view_is_for_people(view) ? usual : SIZE_MAX;
}
