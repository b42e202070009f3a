#include "analysis/filter.h"

#include "base/error.h"
#include "base/option.h"
#include "events/events.h"
#include "image/symbols/names.h"

static bool parse_range(const char *text, unsigned *first, unsigned *last)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    return ends[0] && option_parse_number(ends[0], first, NULL) &&
           option_parse_number(ends[1] ? ends[1] : ends[0], last, NULL) && *first <= *last;
}

bool filter_check_numbers(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    unsigned first, last;
    return parse_range(value, &first, &last) ||
           misuse(error, "'%s' is not a number or a range such as 0-3", value);
}

bool filter_matches_number(char **ranges, int32_t number)
{
    unsigned first, last;
    for (char **range = ranges; range && *range; range++)
        if (number >= 0 && parse_range(*range, &first, &last) && (unsigned)number >= first &&
            (unsigned)number <= last)
            return true;
    return !ranges;
}

static bool matches(const char *pattern, const char *name)
{
    /* sem_post is also sem_post@GLIBC_2.2.5, but not the stub that calls it. */
    const char *rest = g_str_has_prefix(name, pattern) ? name + strlen(pattern) : NULL;
    if (rest && (!*rest || (*rest == '@' && !g_str_equal(rest, "@plt"))))
        return true;
    return strpbrk(pattern, "*?") && g_utf8_validate(name, -1, NULL) &&
           g_utf8_validate(pattern, -1, NULL) && g_pattern_match_simple(pattern, name);
}

bool filter_matches(char **patterns, const char *name)
{
    for (char **pattern = patterns; name && pattern && *pattern; pattern++)
        if (matches(*pattern, name))
            return true;
    return !patterns;
}

bool filter_matches_function(char **patterns, const char *name)
{
    if (filter_matches(patterns, name))
        return true;
    if (!name || !strchr(name, '('))
        return false;
    g_autofree char *placeless = g_strndup(name, name_placeless_length(name));
    g_autofree char *plain = name_unqualified(name);
    return filter_matches(patterns, placeless) || filter_matches(patterns, plain);
}

/* An event's own name may have commas, so the whole is tried before the items of a list. */
bool filter_matches_event(char **patterns, const Event *event)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        g_auto(GStrv) items = g_strsplit(*pattern, ",", -1);
        bool is_meant = event_matches(event, *pattern);
        for (char **item = items; *item; item++)
            is_meant |= event_matches(event, *item);
        if (is_meant)
            return true;
    }
    return !patterns;
}
