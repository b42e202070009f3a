#include "runs/labels.h"

#include <math.h>
#include <string.h>

enum { LONGEST_LABEL = 200 };

struct LabelRules {
    StringPool *strings;
    GRegex *noise;
    GRegex *clients;
    GRegex *last_number;
    GRegex *edges;
};

#define GAP "[ _.,/|-]*"
#define APART "(?<![a-z0-9])"
#define RUN_NUMBER GAP APART "(run|rep|try|round|iteration|r)[ #_-]*[0-9]+( of [0-9]+|/[0-9]+)?"
#define TIME_OF_DAY "[0-9]{1,2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?(Z| ?[+-][0-9:]{2,5}| [AP]M)?"
/* As ISO 8601 writes it, or date(1). */
#define TIME_STAMP                                                                                 \
    "[0-9]{4}-[0-9]{2}-[0-9]{2}([T _]" TIME_OF_DAY "( (?-i)[A-Z]{3,4}\\b)?)?|"                     \
    "(mon|tue|wed|thu|fri|sat|sun),? [a-z0-9 ]+ " TIME_OF_DAY                                      \
    "( [a-z]{3,4})?( [0-9]{4})?|" TIME_OF_DAY

static GRegex *rule(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

LabelRules *label_rules_new(StringPool *strings)
{
    LabelRules *rules = g_new(LabelRules, 1);
    *rules = (LabelRules){
        .strings = strings,
        .noise = rule("\\.(txt|log|out)\\b(:[0-9]+(?=:))?|" RUN_NUMBER "|" TIME_STAMP),
        .clients = rule(GAP APART "(?|(?:clients?|threads?|c)[ =:_-]*([0-9]+)(?! *clients)|"
                                  "([0-9]+)[ _-]*(?:clients?|threads?|c))(?![a-z0-9])"),
        .last_number = rule("(?<![0-9])(?<![0-9]\\.)([0-9]+)[^a-z0-9]*$|^([0-9]+)(?=[ :_/-])"),
        .edges = rule("^[][ \t:=#*,./_|()-]+|[][ \t:=#*,./_|(-]+$"),
    };
    return rules;
}

void label_rules_free(LabelRules *rules)
{
    if (!rules)
        return;
    g_regex_unref(rules->noise);
    g_regex_unref(rules->clients);
    g_regex_unref(rules->last_number);
    g_regex_unref(rules->edges);
    g_free(rules);
}

static void remove_matches(char **text, const GRegex *regex)
{
    char *rest = g_regex_replace_literal(regex, *text, -1, 0, "", 0, NULL);
    if (rest) {
        g_free(*text);
        *text = rest;
    }
}

/* Cuts the first match out of the text, and returns the number in it; or NaN. */
static double take_number(char *text, const GRegex *regex)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NAN;
    g_autofree char *digits = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
    int start, end;
    g_match_info_fetch_pos(match, 0, &start, &end);
    memmove(text + start, text + end, strlen(text + end) + 1);
    return g_ascii_strtod(digits, NULL);
}

/* "c8" is eight clients alone, but beside "a8" and "b8" it is the variant c. */
static bool could_be_variant_c(const char *text)
{
    return g_ascii_tolower(*text) == 'c' && !text[1 + strspn(text + 1, "0123456789-_: ")];
}

Label label_parse(const LabelRules *rules, const char *text, bool ends_in_clients)
{
    g_autofree char *name = g_strndup(text, LONGEST_LABEL);
    remove_matches(&name, rules->noise);
    double clients =
        ends_in_clients && could_be_variant_c(name) ? NAN : take_number(name, rules->clients);
    if (isnan(clients) && ends_in_clients)
        clients = take_number(name, rules->last_number);
    remove_matches(&name, rules->edges);
    return (Label){string_pool_keep(rules->strings, name), clients};
}

bool labels_end_in_clients(const LabelRules *rules, const GPtrArray *texts)
{
    g_autoptr(GHashTable) owners =
        g_hash_table_new_full(g_double_hash, g_double_equal, g_free, NULL);
    size_t numbered = 0, others = 0;
    double least = INFINITY, most = 0;
    bool is_shared = false, is_all_c = true;
    for (size_t i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        Label plain = label_parse(rules, text, false), label = label_parse(rules, text, true);
        if (isnan(label.clients) || (!isnan(plain.clients) && !could_be_variant_c(text))) {
            others += *plain.name || !isnan(plain.clients);
            continue;
        }
        numbered++;
        is_all_c &= could_be_variant_c(text);
        least = MIN(least, label.clients);
        most = MAX(most, label.clients);
        /* Labels that are only a number have their variants in headings. */
        const char *owner = g_hash_table_lookup(owners, &label.clients);
        is_shared |= owner && (owner != label.name || !*owner);
        g_hash_table_insert(owners, g_memdup2(&label.clients, sizeof label.clients),
                            (char *)label.name);
    }
    size_t counts = g_hash_table_size(owners);
    return numbered > others && !is_all_c && (is_shared || (counts > 2 && most - least >= counts));
}
