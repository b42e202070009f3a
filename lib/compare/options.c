#include "compare/request.h"

#include "base/error.h"
#include "compare/names.h"

#include <string.h>

static bool parse_per(const char *value, void *field, GError **error)
{
    int choice = option_choose(value, (const char *[]){"share", "txn", "second", NULL}, error);
    if (choice >= 0)
        *(Per *)field = PER_SHARE + choice;
    return choice >= 0;
}

static bool parse_threshold(const char *value, void *field, GError **error)
{
    char *end;
    double percent = g_ascii_strtod(value, &end);
    if (end == value || !isfinite(percent) || percent < 0 || (*end && !g_str_equal(end, "%")))
        return misuse(error, "'%s' is not a percentage such as 5 or 2.5%%", value);
    *(Threshold *)field = (Threshold){true, percent};
    return true;
}

static bool check_pair(const char *value, const char *form, GError **error)
{
    const char *equals = strchr(value, '=');
    return (equals && equals > value && equals[1]) ||
           misuse(error, "'%s' is not of the form %s", value, form);
}

static bool check_setting(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    return check_pair(value, "PARAMETER=VALUE", error);
}

static bool check_alias(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    return check_pair(value, "OLD=NEW", error);
}

static bool check_group(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    return check_pair(value, "NAME=PATTERN", error) &&
           group_pattern_check(strchr(value, '=') + 1, error);
}

const Option diff_options[] = {
    {"per", OPTION_PARSED, offsetof(DiffOptions, per), parse_per},
    {"baseline", OPTION_TEXT, offsetof(DiffOptions, baseline)},
    {"at", OPTION_TEXTS, offsetof(DiffOptions, at), check_setting},
    {"alias", OPTION_TEXTS, offsetof(DiffOptions, aliases), check_alias},
    {"group", OPTION_TEXTS, offsetof(DiffOptions, groups), check_group},
    {"annotate", OPTION_TEXT, offsetof(DiffOptions, annotate)},
    {"fail-if", OPTION_PARSED, offsetof(DiffOptions, fail_if), parse_threshold},
    {"count-pattern", OPTION_TEXT, offsetof(DiffOptions, patterns.count), score_pattern_check},
    {"tps-pattern", OPTION_TEXT, offsetof(DiffOptions, patterns.throughput), score_pattern_check},
    {0},
};
