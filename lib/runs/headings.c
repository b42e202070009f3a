#include "runs/headings.h"

#include <glib.h>
#include <string.h>

/* Phrases in lower case, with a bar on either side of each. */
static const char *const whole_headings[] = {
    [ROLE_CLIENTS] = "|clients|client|c|threads|connections|conns|users|vu|vus|concurrency|workers|"
                     "nclients|client count|thread count|num clients|no of clients|"
                     "number of clients|number of threads|",
    [ROLE_VARIANT] = "|variant|build|branch|version|name|config|label|",
    [ROLE_THROUGHPUT] = "|tps|throughput|qps|tpm|nopm|avg|average|mean|median|avg tps|average tps|"
                        "mean tps|median tps|tps avg|tps mean|tps median|throughput tps|",
    [ROLE_REPEAT] = "|",
    [ROLE_SETTING] = "|scale|scale factor|sf|mode|protocol|workload|benchmark|test|case|warehouses|"
                     "shared buffers|machine|host|",
    [ROLE_DERIVED] = "||run|change|diff|delta|gain|ratio|speedup|speed up|improvement|stddev|note|"
                     "notes|comment|comments|date|time|timestamp|file|log|",
    [ROLE_SUSPECT] = "|min|max|",
};

static const char suspect_words[] = "|change|diff|difference|delta|gain|ratio|speedup|improvement|"
                                    "regression|pct|percent|vs|stddev|stdev|latency|lat|ms|";

static bool is_among(const char *phrases, const char *phrase)
{
    g_autofree char *barred = g_strconcat("|", phrase, "|", NULL);
    return strstr(phrases, barred);
}

/* In lower case, with one space between words and no other punctuation. */
static char *plain_heading(const char *heading)
{
    GString *plain = g_string_new(NULL);
    for (const char *at = heading; *at; at++) {
        if (!strchr(" #_-:.|()[]", *at))
            g_string_append_c(plain, g_ascii_tolower(*at));
        else if (plain->len && plain->str[plain->len - 1] != ' ')
            g_string_append_c(plain, ' ');
    }
    return g_strchomp(g_string_free(plain, FALSE));
}

static bool has_word(const char *plain, const char *phrases)
{
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);
    for (char **word = words; *word; word++)
        if (is_among(phrases, *word))
            return true;
    return false;
}

static bool is_numbered_run(const char *plain)
{
    size_t letters = strcspn(plain, " 0123456789");
    g_autofree char *word = g_strndup(plain, letters);
    const char *number = plain + letters + (plain[letters] == ' ');
    return is_among("|run|rep|try|tps|", word) && *number && !number[strspn(number, "0123456789")];
}

Role heading_role(const char *heading)
{
    g_autofree char *plain = plain_heading(heading);
    for (Role role = 0; role < ROLE_OTHER; role++)
        if (is_among(whole_headings[role], plain))
            return role;
    return is_numbered_run(plain)           ? ROLE_REPEAT
           : strchr(plain, '%')             ? ROLE_DERIVED
           : has_word(plain, suspect_words) ? ROLE_SUSPECT
                                            : ROLE_OTHER;
}

bool heading_is_per_minute(const char *heading)
{
    g_autofree char *plain = plain_heading(heading);
    return has_word(plain, "|tpm|nopm|");
}

bool names_throughput(const char *text)
{
    g_autofree char *plain = plain_heading(text);
    return has_word(g_strdelimit(plain, ",;=\t\"", ' '),
                    "|tps|qps|tpm|nopm|throughput|ops/s|ops/sec|txn/s|transactions/s|");
}

bool names_baseline(const char *text)
{
    g_autofree char *plain = plain_heading(text);
    return has_word(plain,
                    "|master|main|head|trunk|base|baseline|vanilla|stock|original|old|before|"
                    "unpatched|patch|patched|");
}

bool names_summary(const char *text)
{
    g_autofree char *plain = plain_heading(text);
    return is_among("|avg|average|mean|median|stddev|total|sum|", plain);
}

bool names_failure(const char *text)
{
    g_autofree char *word = g_ascii_strdown(text, strcspn(text, " \t(.!,:"));
    return is_among("|fail|failed|failure|crash|crashed|error|err|abort|aborted|timeout|timed|hang|"
                    "hung|killed|oom|dnf|segfault|nan|-nan|",
                    word);
}
