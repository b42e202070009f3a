#include "analysis/query.h"

#include "analysis/filter.h"
#include "analysis/holds.h"
#include "analysis/keys/keys.h"
#include "base/error.h"
#include "locks/answers.h"

static bool check_key(const char *name, G_GNUC_UNUSED void *field, GError **error)
{
    return key_find(name, error) != NULL;
}

static bool check_where(const char *condition, G_GNUC_UNUSED void *field, GError **error)
{
    const Key *key = key_of_condition(condition, error);
    return key && (!key->revises_values ||
                   misuse(error, "a %s is named differently in different tables", key->name));
}

static bool check_reason(const char *name, G_GNUC_UNUSED void *field, GError **error)
{
    return g_ascii_strcasecmp(name, "io") == 0 || g_strv_contains(holder_state_names, name) ||
           option_choose(name, reason_names, error) >= 0;
}

static bool parse_interval(const char *value, void *field, GError **error)
{
    char *unit;
    double number = g_ascii_strtod(value, &unit);
    bool is_in_seconds = !*unit || g_str_equal(unit, "s");
    double milliseconds = is_in_seconds ? number * 1000 : g_str_equal(unit, "ms") ? number : NAN;
    if (!(milliseconds >= 1 && milliseconds <= INT32_MAX) ||
        fabs(milliseconds - round(milliseconds)) > 1e-6)
        return misuse(error, "'%s' is not a number of seconds such as 0.25, to the millisecond",
                      value);
    *(uint32_t *)field = (uint32_t)lround(milliseconds);
    return true;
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
    {"by", OPTION_LIST, offsetof(Query, keys), check_key},
    {"event", OPTION_TEXTS, offsetof(Query, filters.events)},
    {"comm", OPTION_LIST, offsetof(Query, filters.comms)},
    {"pid", OPTION_LIST, offsetof(Query, filters.pids), filter_check_numbers},
    {"tid", OPTION_LIST, offsetof(Query, filters.tids), filter_check_numbers},
    {"cpu", OPTION_LIST, offsetof(Query, filters.cpus), filter_check_numbers},
    {"image", OPTION_LIST, offsetof(Query, filters.images)},
    {"symbol", OPTION_LIST, offsetof(Query, filters.symbols)},
    {"caller", OPTION_LIST, offsetof(Query, filters.callers)},
    {"lock", OPTION_LIST, offsetof(Query, filters.locks)},
    {"reason", OPTION_LIST, offsetof(Query, filters.reasons), check_reason},
    {"where", OPTION_TEXTS, offsetof(Query, filters.where), check_where},
    {"raw", OPTION_FLAG, offsetof(Query, raw)},
    {"inline", OPTION_FLAG, offsetof(Query, with_inlined)},
    {"no-source", OPTION_FLAG, offsetof(Query, no_source)},
    {"function", OPTION_TEXTS, offsetof(Query, functions)},
    {"exact", OPTION_FLAG, offsetof(Query, exact)},
    {"line-size", OPTION_NUMBER, offsetof(Query, line_size), check_line_size},
    {"interval", OPTION_PARSED, offsetof(Query, interval), parse_interval},
    {"lock-catalogue", OPTION_TEXTS, offsetof(Query, lock_files.catalogues)},
    {"lock-names", OPTION_TEXTS, offsetof(Query, lock_files.names)},
    {"syntax", OPTION_PARSED, offsetof(Query, syntax), parse_syntax},
    {NULL},
};

static bool asks_for_holders(const Filters *filters)
{
    return filters->events && (filter_matches_event(filters->events, &(Event){HELD_EVENT}) ||
                               filter_matches_event(filters->events, &(Event){BLOCKING_EVENT}));
}

static Keep key_needs(const Key *key, const Query *query)
{
    return key->needs | (key_is_blamed(key, query) ? KEEP_CALLER : 0);
}

Keep query_needs(const Query *query)
{
    const Filters *filters = &query->filters;
    Keep needs = (filters->comms ? KEEP_COMM : 0) | (filters->pids ? KEEP_PID : 0) |
                 (filters->tids ? KEEP_TID : 0) | (filters->cpus ? KEEP_CPU : 0) |
                 (filters->callers ? KEEP_STACK : 0) |
                 (filters->locks || filters->reasons ? key_lock.needs : 0) |
                 (asks_for_holders(filters) ? key_holder.needs : 0) |
                 (query->interval ? KEEP_TIME : 0);
    for (char **name = query->keys; name && *name; name++)
        needs |= key_needs(key_find(*name, NULL), query);
    for (char **condition = filters->where; condition && *condition; condition++)
        needs |= key_needs(key_of_condition(*condition, NULL), query);
    return needs & KEEP_STACK ? needs | KEEP_CALLER : needs;
}
