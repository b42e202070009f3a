#include "base/error.h"
#include "base/text.h"
#include "read/read.h"

static bool parse_bound(const char *text, TimeBound *bound)
{
    *bound = (TimeBound){TIME_OPEN};
    if (!*text)
        return true;
    if (!g_regex_match_simple("^[0-9]{1,10}(\\.[0-9]*)?[%s]?$", text, 0, 0))
        return false;
    if (g_str_has_suffix(text, "%")) {
        *bound = (TimeBound){TIME_FRACTION, .fraction = g_ascii_strtod(text, NULL) / 100};
        return bound->fraction <= 1;
    }
    /* Digit by digit, since a double cannot hold the nanoseconds of a long uptime. */
    char *rest;
    *bound = (TimeBound){TIME_ON_CLOCK, g_ascii_strtoull(text, &rest, 10) * 1000000000};
    rest += *rest == '.';
    for (uint64_t unit = 100000000; g_ascii_isdigit(*rest); unit /= 10)
        bound->nanoseconds += unit * (uint64_t)(*rest++ - '0');
    bound->kind = *rest ? TIME_FROM_START : TIME_ON_CLOCK;
    return true;
}

static bool is_backwards(const TimeRange *range)
{
    return range->from.kind == range->until.kind &&
           (range->from.fraction > range->until.fraction ||
            range->from.nanoseconds > range->until.nanoseconds);
}

bool time_range_parse(const char *text, TimeRange *range, GError **error)
{
    TimeRange read;
    g_auto(GStrv) ends = g_strsplit_set(text, ",-", 3);
    if (g_strv_length(ends) != 2 || !parse_bound(ends[0], &read.from) ||
        !parse_bound(ends[1], &read.until))
        return misuse(error,
                      "'%s' is not FROM,UNTIL as in 3s,5s from the start, as in 10%%,90%%, or in "
                      "seconds as perf script prints them",
                      text);
    /* In 3-5s the unit is for both ends. */
    if (read.from.kind == TIME_ON_CLOCK && read.until.kind == TIME_FROM_START)
        read.from.kind = TIME_FROM_START;
    if (read.from.kind == TIME_FROM_START && read.until.kind == TIME_ON_CLOCK)
        read.until.kind = TIME_FROM_START;
    if (is_backwards(&read))
        return misuse(error, "'%s' ends before it starts", text);
    *range = read;
    return true;
}

static bool parse_time(const char *value, void *field, GError **error)
{
    return time_range_parse(value, field, error);
}

const Option read_options[] = {
    {"time", OPTION_PARSED, offsetof(ReadOptions, time), parse_time},
    {"table", OPTION_NUMBER, offsetof(ReadOptions, table)},
    {"jobs", OPTION_NUMBER, offsetof(ReadOptions, jobs)},
    {"name", OPTION_TEXTS, offsetof(ReadOptions, names)},
    {NULL},
};

static uint64_t resolve(TimeBound bound, TimeSpan whole, uint64_t if_open)
{
    if (bound.kind == TIME_OPEN)
        return if_open;
    if (bound.kind == TIME_ON_CLOCK)
        return bound.nanoseconds;
    if (bound.kind == TIME_FROM_START)
        return whole.first + MIN(bound.nanoseconds, UINT64_MAX - whole.first);
    uint64_t length = whole.last > whole.first ? whole.last - whole.first : 0;
    return bound.fraction < 1 ? whole.first + (uint64_t)(bound.fraction * (double)length)
                              : whole.last;
}

TimeSpan time_range_resolve(const TimeRange *range, TimeSpan whole)
{
    return (TimeSpan){resolve(range->from, whole, 0), resolve(range->until, whole, UINT64_MAX)};
}

void time_range_report_empty(Profile *profile, TimeSpan whole)
{
    diagnose(profile->diagnostics, SEVERITY_WARNING,
             "%s: no samples are within --time; they run from 0s to %ss, which is %s to %s on the "
             "recording's clock",
             profile->origin.name, text_decimal((double)(whole.last - whole.first) / 1e9, 2).text,
             text_decimal((double)whole.first / 1e9, 3).text,
             text_decimal((double)whole.last / 1e9, 3).text);
}
