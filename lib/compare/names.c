#include "compare/names.h"

#include "base/error.h"
#include "image/symbols/names.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *as_given;
    char *name;
    char *pattern; /* an alias's old name, or a group's pattern */
    bool is_group;
    GRegex *regex; /* if the pattern is one */
    char **globs;  /* if it is not */
    bool is_used;
} Rule;

struct Naming {
    StringPool *strings;
    GArray *rules;
    GHashTable *functions; /* what naming_function() has answered */
    GHashTable *equals;    /* see naming_equate() */
};

static bool is_regex(const char *pattern)
{
    return strpbrk(pattern, "^$\\(") || strstr(pattern, ".*") || strstr(pattern, ".+");
}

/* Without anchors of its own, it must match the whole name, as a wildcard does. */
static GRegex *compile(const char *pattern, GError **error)
{
    bool is_anchored = *pattern == '^' || g_str_has_suffix(pattern, "$");
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
    return g_regex_new(is_anchored ? pattern : whole, G_REGEX_RAW, 0, error);
}

bool group_pattern_check(const char *pattern, GError **error)
{
    if (!is_regex(pattern))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = compile(pattern, &cause);
    return regex || misuse(error, "%s", cause->message);
}

bool is_address_name(const char *name)
{
    return g_str_has_prefix(name, "0x") && name[2] &&
           !name[2 + strspn(name + 2, "0123456789abcdef")];
}

static void rule_clear(void *data)
{
    Rule *rule = data;
    g_free(rule->name);
    g_free(rule->pattern);
    g_clear_pointer(&rule->regex, g_regex_unref);
    g_strfreev(rule->globs);
}

static void add_rule(Naming *naming, const char *text, bool is_group)
{
    g_autofree char *left = g_strndup(text, strcspn(text, "="));
    const char *right = strchr(text, '=') + 1;
    Rule rule = {text, g_strdup(is_group ? left : right),
                 is_group ? g_strdup(right) : name_without_suffixes(left), is_group};
    if (is_group && is_regex(rule.pattern))
        rule.regex = compile(rule.pattern, NULL);
    else if (is_group)
        rule.globs = g_strsplit_set(rule.pattern, "|,", -1);
    g_array_append_val(naming->rules, rule);
}

Naming *naming_new(char *const *aliases, char *const *groups, StringPool *strings)
{
    Naming *naming = g_new(Naming, 1);
    *naming = (Naming){
        .strings = strings,
        .rules = g_array_new(FALSE, FALSE, sizeof(Rule)),
        .functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .equals = g_hash_table_new(NULL, NULL),
    };
    g_array_set_clear_func(naming->rules, rule_clear);
    for (; aliases && *aliases; aliases++)
        add_rule(naming, *aliases, false);
    for (; groups && *groups; groups++)
        add_rule(naming, *groups, true);
    return naming;
}

void naming_free(Naming *naming)
{
    if (!naming)
        return;
    g_hash_table_unref(naming->functions);
    g_hash_table_unref(naming->equals);
    g_array_unref(naming->rules);
    g_free(naming);
}

static bool rule_matches(const Rule *rule, const char *name)
{
    for (char **glob = rule->globs; glob && *glob; glob++)
        if (fnmatch(*glob, name, 0) == 0)
            return true;
    return g_str_equal(rule->pattern, name) ||
           (rule->regex && g_regex_match(rule->regex, name, 0, NULL));
}

const char *naming_value(Naming *naming, const char *value)
{
    for (size_t i = 0; *value && i < naming->rules->len; i++) {
        Rule *rule = &g_array_index(naming->rules, Rule, i);
        g_autofree char *plain = name_unqualified(value);
        if (!rule_matches(rule, value) && !rule_matches(rule, plain))
            continue;
        rule->is_used = true;
        value = rule->name;
        if (rule->is_group)
            break;
    }
    return string_pool_keep(naming->strings, value);
}

const char *naming_function(Naming *naming, const char *name)
{
    const char *known = g_hash_table_lookup(naming->functions, name);
    if (!known) {
        g_autofree char *whole = name_without_suffixes(name);
        known = naming_value(naming, whole);
        g_hash_table_insert(naming->functions, g_strdup(name), (char *)known);
    }
    return g_hash_table_lookup(naming->equals, known) ?: known;
}

const char *naming_plain_function(Naming *naming, const char *name)
{
    const char *function = naming_function(naming, name);
    g_autofree char *plain = strchr(function, '(') ? name_unqualified(function) : NULL;
    return plain ? string_pool_keep(naming->strings, plain) : function;
}

void naming_equate(Naming *naming, const char *name, const char *other)
{
    g_hash_table_insert(naming->equals, (char *)name, (char *)other);
}

static void add_forms(GPtrArray *patterns, const char *name)
{
    int length = (int)name_placeless_length(name);
    g_ptr_array_add(patterns, g_strdup(name));
    for (const char *const *suffix = clone_suffixes; *suffix; suffix++) {
        g_ptr_array_add(patterns,
                        g_strdup_printf("%.*s.%s*%s", length, name, *suffix, name + length));
        g_ptr_array_add(patterns, g_strdup_printf("%s [clone .%s*", name, *suffix));
    }
}

char **naming_widen(const Naming *naming, char *const *patterns)
{
    if (!patterns)
        return NULL;
    GPtrArray *wider = g_ptr_array_new();
    for (; *patterns; patterns++) {
        g_autofree char *plain = name_without_suffixes(*patterns);
        add_forms(wider, plain);
        for (size_t i = 0; i < naming->rules->len; i++) {
            const Rule *rule = &g_array_index(naming->rules, Rule, i);
            bool is_named = fnmatch(plain, rule->name, 0) == 0;
            for (char **glob = is_named ? rule->globs : NULL; glob && *glob; glob++)
                add_forms(wider, *glob);
            if (!rule->is_group && (is_named || fnmatch(plain, rule->pattern, 0) == 0))
                add_forms(wider, is_named ? rule->pattern : rule->name);
        }
    }
    g_ptr_array_add(wider, NULL);
    return (char **)g_ptr_array_free(wider, FALSE);
}

void naming_report_unused(const Naming *naming, Diagnostics *diagnostics)
{
    for (size_t i = 0; i < naming->rules->len; i++) {
        const Rule *rule = &g_array_index(naming->rules, Rule, i);
        if (!rule->is_used)
            diagnose(diagnostics, SEVERITY_WARNING, "--%s %s matches no row",
                     rule->is_group ? "group" : "alias", rule->as_given);
    }
}
