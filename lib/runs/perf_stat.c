/* The output of perf stat: plain, -x or -j, for the whole run or by interval, CPU or thread. */
#include "runs/counters.h"

#include "runs/numbers.h"

#include <string.h>

enum { FORMS = 3, LONGEST_STAT_LINE = 1000 };

/* Each form names the same parts. `place` is the CPU, core or thread that was counted. */
#define TIME "(?<time>\\d+[.,]\\d{9})"
#define CORES "[SN]\\d+(?:-[A-Z0-9]+)*"
#define UNIT "(?<unit>msec|ns|Joules|MiB|Bytes)"
#define BAR "[,;|\\t]"

static const char *const forms[FORMS] = {
    "^(?:" TIME "\\s+)?(?<place>" CORES "\\s+\\d+\\s+|CPU\\d+\\s+|\\S.{0,15}-\\d+\\s+)?"
    "(?<count>\\d[\\d.,'\u2019]*(?: \\d{3}(?:[.,]\\d+)?)*)\\s+(?:" UNIT "\\s+)?"
    "(?<event>[A-Za-z]\\S*)\\s*(?:#|(?<bare>$|[([]))",

    "^(?:(?:" TIME "|summary)" BAR ")?(?<place>(?:" CORES BAR "\\d+|CPU\\d+|.{1,16}-\\d+)" BAR ")?"
    "(?<count>\\d+(?:[.,]\\d+)?)" BAR UNIT "?" BAR
    "(?<event>[A-Za-z][^,;|\\t/]*(?:/[^/]*/\\w*)?)" BAR "(?:[\\d.,]+%" BAR ")?\\d+" BAR "\\d",

    "^{(?:\"interval\" ?: ?(?<time>\\d+[.,]\\d+), ?)?(?<place>.*)\"counter-value\" ?: ?"
    "\"(?<count>[\\d.,]+)\", ?\"unit\" ?: ?\"" UNIT "?\", ?\"event\" ?: ?\"(?<event>[^\"]+)\"",
};

typedef struct {
    GArray *counters;
    GRegex *forms[FORMS];
    bool in_report;    /* a line of only a count and a name is perf's */
    double time;       /* the end of the interval in hand, or zero if there are no intervals */
    double seconds;    /* that were counted, or NaN */
    GHashTable *parts; /* what each event and place has added in this interval */
} StatReader;

typedef struct {
    const char *printed;
    const char *kept;
    double scale;
} Unit;

static const Unit *unit_named(const char *name)
{
    static const Unit units[] = {
        {"", "events", 1},       {"msec", "ns", 1e6},       {"ns", "ns", 1},
        {"Joules", "Joules", 1}, {"MiB", "bytes", 1 << 20}, {"Bytes", "bytes", 1},
    };
    const Unit *unit = units;
    while (!g_str_equal(unit->printed, name))
        unit++;
    return unit;
}

/* The last report goes with the benchmark's last result, and a summary replaces its intervals. */
static void start_report(StatReader *reader)
{
    g_array_set_size(reader->counters, 0);
    g_hash_table_remove_all(reader->parts);
    reader->time = 0;
}

static void start_interval(StatReader *reader, double time)
{
    if (time < reader->time)
        start_report(reader);
    if (time > reader->time) {
        g_hash_table_remove_all(reader->parts);
        reader->time = reader->seconds = time;
    }
}

/* Places and intervals add up. An event that two groups have is counted once. */
static void add_part(StatReader *reader, Counter *counter, const char *place, double value)
{
    char *key = g_strconcat(counter->name, " ", place, NULL);
    const double *earlier = g_hash_table_lookup(reader->parts, key);
    counter->total =
        (isnan(counter->total) ? 0 : counter->total) - (earlier ? *earlier : 0) + value;
    g_hash_table_insert(reader->parts, key, g_memdup2(&value, sizeof value));
}

/* A count has no decimals, or proves which mark they have. So in "1.234" the point groups. */
static double count_in(char *text)
{
    number_join_groups(text);
    return number_value(text, strchr(text, '.') ? DECIMAL_COMMA : DECIMAL_POINT);
}

/* Seconds always have decimals, and are never grouped. */
static double seconds_in(const char *text)
{
    return number_value(text,
                        text[strspn(text, "0123456789")] == ',' ? DECIMAL_COMMA : DECIMAL_POINT);
}

static char *part_of(const GMatchInfo *match, const char *name)
{
    return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

static void add_match(StatReader *reader, const GMatchInfo *match)
{
    g_autofree char *time = part_of(match, "time"), *place = part_of(match, "place");
    g_autofree char *count = part_of(match, "count"), *printed = part_of(match, "unit");
    g_autofree char *event = part_of(match, "event");
    int bare = g_regex_get_string_number(g_match_info_get_regex(match), "bare");
    double value = count_in(count);
    if (isnan(value) ||
        (bare > 0 && bare < g_match_info_get_match_count(match) && !*time && !reader->in_report))
        return;
    start_interval(reader, *time ? seconds_in(time) : 0);
    /* Old versions print no unit for clocks, and write CPU-migrations. */
    bool is_clock = g_str_has_prefix(event, "task-clock") || g_str_has_prefix(event, "cpu-clock");
    const Unit *unit =
        unit_named(is_clock && !*printed && value != floor(value) ? "msec" : printed);
    Counter *counter = counters_get(reader->counters,
                                    g_str_equal(event, "CPU-migrations") ? "cpu-migrations" : event,
                                    is_clock ? "ns" : unit->kept);
    if (counter)
        add_part(reader, counter, place, value * unit->scale);
}

static void read_line(StatReader *reader, const char *line)
{
    if (strstr(line, "Performance counter stats")) {
        start_report(reader);
        reader->in_report = true;
    } else if (strstr(line, "seconds time elapsed")) {
        reader->seconds = seconds_in(line);
        reader->in_report = false;
    } else if (strlen(line) <= LONGEST_STAT_LINE) {
        for (size_t i = 0; i < FORMS; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (g_regex_match(reader->forms[i], line, 0, &match)) {
                add_match(reader, match);
                break;
            }
        }
    }
}

/* Whether the text has the end of a report and not its title, as a paste may. */
static bool starts_in_report(char *const *lines)
{
    bool has_end = false;
    for (; *lines; lines++) {
        if (strstr(*lines, "Performance counter stats"))
            return false;
        has_end |= strstr(*lines, "seconds time elapsed") != NULL;
    }
    return has_end;
}

void counters_add_perf_stat(GArray *counters, char *const *lines)
{
    g_autoptr(GHashTable) parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    StatReader reader = {counters, .in_report = starts_in_report(lines), .seconds = NAN,
                         .parts = parts};
    for (size_t i = 0; i < FORMS; i++)
        reader.forms[i] = g_regex_new(forms[i], G_REGEX_RAW, 0, NULL);
    for (; *lines; lines++)
        read_line(&reader, *lines + strspn(*lines, " \t"));
    for (size_t i = 0; i < FORMS; i++)
        g_regex_unref(reader.forms[i]);
    for (size_t i = 0; i < counters->len && reader.seconds > 0; i++) {
        Counter *counter = &g_array_index(counters, Counter, i);
        counter->per_second = counter->total / reader.seconds;
    }
}
