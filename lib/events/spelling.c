#include "events/spelling.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define MODIFIER_LETTERS "ukhIGHpPSDWebRX"

/* The fields of an x86 event select register, as perf's terms name them. */
static const struct {
    const char *name;
    unsigned shift;
    uint64_t most; /* zero for a term that does not change what is counted */
} terms[] = {
    {"config", 0, UINT64_MAX}, {"event", 0, 0xff}, {"umask", 8, 0xff},
    {"edge", 18, 1},           {"any", 21, 1},     {"inv", 23, 1},
    {"cmask", 24, 0xff},       {"period"},         {"freq"},
};

static bool are_modifiers(const char *text)
{
    return text[strspn(text, MODIFIER_LETTERS)] == '\0';
}

static void take_modifiers(char *text, GString *modifiers)
{
    for (char *colon; (colon = strrchr(text, ':')) && are_modifiers(colon + 1); *colon = '\0')
        g_string_prepend(modifiers, colon + 1);
}

/* Terms follow a comma in "cpu/mem-loads,ldlat=30/", and a slash in "cycles/period=1000/". */
static bool is_pmu_form(const char *name, const char *inside)
{
    static const char *const settings = "period=* freq=* call-graph=* *inherit* *overwrite* "
                                        "max-stack=* stack-size=* time=* name=*";
    g_autofree char *head = g_strndup(name, inside - 1 - name);
    if (spelling_among(head, "cpu cpu_core cpu_atom armv* ibs_* arm_*"))
        return true;
    return *inside != '/' && !spelling_among(inside, settings);
}

static char *words_of(const char *base)
{
    char *words = g_ascii_strdown(base, (gssize)strcspn(base, ",/@ "));
    return g_strdelimit(words, "-.:", '_');
}

Spelling spelling_parse(const char *name)
{
    g_autofree char *text = g_strdup(name ? name : "");
    GString *modifiers = g_string_new(NULL);
    const char *pmu = "";
    char *base = text;
    take_modifiers(text, modifiers);
    char *open = strchr(text, '/'), *close = strrchr(text, '/');
    if (open != close && are_modifiers(close + 1)) {
        g_string_prepend(modifiers, close + 1);
        if (is_pmu_form(text, open + 1)) {
            pmu = text;
            base = open + 1;
        }
        *open = *close = '\0';
        take_modifiers(base, modifiers);
    }
    return (Spelling){
        .pmu = g_strdup(pmu),
        .base = g_strdup(base),
        .modifiers = g_string_free(modifiers, FALSE),
        .words = words_of(base),
    };
}

void spelling_clear(Spelling *spelling)
{
    g_free(spelling->pmu);
    g_free(spelling->base);
    g_free(spelling->modifiers);
    g_free(spelling->words);
}

bool spelling_is_core(const Spelling *spelling)
{
    return !*spelling->pmu || spelling_among(spelling->pmu, "cpu cpu_* armv*");
}

static bool parse_number(const char *text, unsigned radix, uint64_t *number)
{
    bool is_prefixed = g_str_has_prefix(text, "0x");
    return text_to_whole(text + (is_prefixed ? 2 : 0), is_prefixed ? 16 : radix, number);
}

static bool parse_plain_code(const char *base, uint64_t *config)
{
    if (g_str_has_prefix(base, "raw "))
        return parse_number(base + strlen("raw "), 16, config);
    return base[0] == 'r' && parse_number(base + 1, 16, config);
}

bool spelling_is_raw(const Spelling *spelling)
{
    uint64_t config;
    return parse_plain_code(spelling->base, &config) ||
           spelling_among(spelling->base, "event=* *,event=* config=*");
}

static bool add_term(char *term, uint64_t *config)
{
    uint64_t value = 1;
    char *equals = strchr(term, '=');
    if (equals) {
        *equals = '\0';
        if (!parse_number(equals + 1, 10, &value))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        if (strcmp(term, terms[i].name) != 0)
            continue;
        if (terms[i].most)
            *config |= value << terms[i].shift;
        return !terms[i].most || value <= terms[i].most;
    }
    return false;
}

bool spelling_code(const Spelling *spelling, uint64_t *config)
{
    if (parse_plain_code(spelling->base, config))
        return true;
    if (!spelling_is_raw(spelling))
        return false;
    *config = 0;
    g_auto(GStrv) parts = g_strsplit(spelling->base, ",", -1);
    for (char **part = parts; *part; part++)
        if (!add_term(*part, config))
            return false;
    return true;
}

bool spelling_among(const char *words, const char *globs)
{
    g_auto(GStrv) list = g_strsplit(globs, " ", -1);
    for (char **glob = list; *glob; glob++)
        if (fnmatch(*glob, words, 0) == 0)
            return true;
    return false;
}
