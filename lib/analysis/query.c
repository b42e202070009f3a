#include "analysis/query.h"

#include "analysis/filter.h"
#include "analysis/keys.h"
#include "base/error.h"

enum { LONG_TABLE_FACTOR = 50 };

static bool check_key(const char *name, G_GNUC_UNUSED void *field, GError **error)
{
    return key_find(name, error) != NULL;
}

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
        value, (const char *[]){"table", "callers", "callees", "annotate", NULL}, error);
    if (view >= 0)
        *(View *)field = (View)view;
    return view >= 0;
}

static bool parse_syntax(const char *value, void *field, GError **error)
{
    int syntax = option_choose(value, (const char *[]){"att", "intel", NULL}, error);
    if (syntax >= 0)
        *(Syntax *)field = (Syntax)syntax;
    return syntax >= 0;
}

static bool check_line_size(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    unsigned size;
    if (!option_parse_number(value, &size, error))
        return false;
    return (size >= 16 && size <= 4096 && (size & (size - 1)) == 0) ||
           misuse(error, "%u is not a power of two from 16 to 4096", size);
}

const Option query_options[] = {
    {"view", OPTION_PARSED, offsetof(Query, view), parse_view},
    {"by", OPTION_LIST, offsetof(Query, keys), check_key},
    {"event", OPTION_TEXTS, offsetof(Query, filters.events)},
    {"comm", OPTION_LIST, offsetof(Query, filters.comms)},
    {"pid", OPTION_LIST, offsetof(Query, filters.pids), filter_check_numbers},
    {"tid", OPTION_LIST, offsetof(Query, filters.tids), filter_check_numbers},
    {"cpu", OPTION_LIST, offsetof(Query, filters.cpus), filter_check_numbers},
    {"image", OPTION_LIST, offsetof(Query, filters.images)},
    {"symbol", OPTION_LIST, offsetof(Query, filters.symbols)},
    {"caller", OPTION_LIST, offsetof(Query, filters.callers)},
    {"limit", OPTION_PARSED, offsetof(Query, limit), parse_limit},
    {"depth", OPTION_PARSED, offsetof(Query, depth), parse_limit},
    {"percent-limit", OPTION_PARSED, offsetof(Query, least), parse_percentage},
    {"raw", OPTION_FLAG, offsetof(Query, raw)},
    {"inline", OPTION_FLAG, offsetof(Query, with_inlined)},
    {"no-source", OPTION_FLAG, offsetof(Query, no_source)},
    {"function", OPTION_TEXTS, offsetof(Query, functions)},
    {"type", OPTION_TEXT, offsetof(Query, type)},
    {"line-size", OPTION_NUMBER, offsetof(Query, line_size), check_line_size},
    {"lock-catalogue", OPTION_TEXTS, offsetof(Query, lock_files.catalogues)},
    {"lock-names", OPTION_TEXTS, offsetof(Query, lock_files.names)},
    {"full", OPTION_FLAG, offsetof(Query, full)},
    {"syntax", OPTION_PARSED, offsetof(Query, syntax), parse_syntax},
    {NULL},
};

Keep query_needs(const Query *query)
{
    Keep needs = filters_need(&query->filters);
    for (char **name = query->keys; name && *name; name++) {
        const Key *key = key_find(*name, NULL);
        needs |= key->needs | (key_is_blamed(key, query) ? KEEP_CALLER : 0);
    }
    if (query->view == VIEW_ANNOTATE || (query->wants & WANT_CODE))
        needs |= KEEP_CALLER;
    if (query_is_overview(query) || query->view == VIEW_CALLERS || query->view == VIEW_CALLEES ||
        (query->wants & WANT_STACKS))
        needs |= KEEP_STACK;
    if (query_is_overview(query))
        needs |= KEEP_ACCESS;
    return needs & KEEP_STACK ? needs | KEEP_CALLER : needs;
}

size_t query_row_limit(const Query *query, size_t usual)
{
    if (query->limit.is_set)
        return query->limit.rows ? query->limit.rows : SIZE_MAX;
    if ((query->wants & WANT_LONG_TABLES) && query->view == VIEW_TABLE)
        return LONG_TABLE_FACTOR * usual;
    return query->wants & WANT_PEOPLE ? usual : SIZE_MAX;
}
