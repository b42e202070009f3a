#include "locks/catalogue.h"

#include "base/error.h"
#include "base/option.h"
#include "base/string_pool.h"
#include "image/symbols/names.h"
#include "locks/built_in.h"
#include "locks/word_lines.h"

#include <string.h>

enum { MOST_PATTERNS = 4096, LARGEST_LOCK = 4096 };

typedef struct ListedName {
    Entry entry;
    const char *pattern;
    size_t head; /* the length of what comes before its first star */
    unsigned order;
    SectionEffect effect; /* these two are of a `section` line */
    int64_t argument;     /* negative for any */
} ListedName;

struct Catalogue {
    StringPool *strings;
    GPtrArray *families;
    GPtrArray *listed;
    GHashTable *names[SCOPE_KERNEL + 1]; /* by scope: ListedName without a star */
    GPtrArray *patterns;                 /* ListedName with one */
    GString *initials;     /* the first character of each of those, which rules out most */
    GPtrArray *sections;   /* the ListedNames of `section` lines */
    GHashTable *hints;     /* Hint by word */
    GHashTable *by_caller; /* the names of locks, by caller_key() */
    GHashTable *batching;  /* the labels of locks */
    const Family *atomic, *futex;
};

typedef struct {
    Catalogue *catalogue;
    Family *family;
    Scope scope;
} Parser;

typedef struct Directive {
    const char *name;
    bool (*parse)(Parser *parser, const struct Directive *directive, char **words, GError **error);
    unsigned least_words, most_words;
    bool needs_family;
    Role role;
    Phase phase;
    size_t flag; /* the offset of a bool in Family */
    bool is_guess;
} Directive;

static const char *const phase_names[] = {"", "acquiring", "spinning", "releasing", NULL};

const char *phase_name(Phase phase)
{
    return phase_names[phase];
}

static const char *without_prefix(const char *name)
{
    name += strspn(name, "._");
    return g_str_has_prefix(name, "GI_") ? name + 2 + strspn(name + 2, "_") : name;
}

/* Rust writes a method as "<a::B>::c" or as "a::B::c", depending on its version. */
static char *without_brackets(char *name)
{
    int depth = 0;
    for (char *at = name; *name == '<' && *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0) {
            memmove(at, at + 1, strlen(at));
            return memmove(name, name + 1, strlen(name));
        }
    }
    return name;
}

/* Go's names have dots and brackets of their own, as in "sync.(*Mutex).Lock". */
static bool ends_name(const char *at, size_t left_of_stem)
{
    if (*at == '.')
        return !left_of_stem || g_ascii_isdigit(at[1]) || g_str_equal(at, ".abi0");
    return strchr("@(", *at) && !strchr(":.", at[-1]);
}

/* "__GI___lll_lock_wait.cold" is "lll_lock_wait", and "a::b<c (*)()>::d(int)" is cut after d. */
static char *plain_name(const char *name)
{
    name = without_prefix(name);
    size_t length = 0, stem = strchr(name, '.') ? name_stem_length(name) : SIZE_MAX;
    for (int depth = 0; name[length]; length++) {
        depth += (name[length] == '<') - (name[length] == '>');
        if (depth <= 0 && length && ends_name(name + length, stem - MIN(stem, length)))
            break;
    }
    return without_brackets(g_strchomp(g_utf8_make_valid(name, (gssize)length)));
}

static bool parse_family(Parser *parser, G_GNUC_UNUSED const Directive *directive, char **words,
                         G_GNUC_UNUSED GError **error)
{
    g_autofree char *name = g_strjoinv(" ", words);
    parser->family = g_new0(Family, 1);
    parser->family->name = string_pool_keep(parser->catalogue->strings, name);
    g_ptr_array_add(parser->catalogue->families, parser->family);
    return true;
}

static bool parse_scope(Parser *parser, G_GNUC_UNUSED const Directive *directive, char **words,
                        GError **error)
{
    int choice = option_choose(words[0], (const char *[]){"user", "kernel", NULL}, error);
    parser->scope = choice ? SCOPE_KERNEL : SCOPE_USER;
    return choice >= 0;
}

static bool parse_flag(Parser *parser, const Directive *directive, G_GNUC_UNUSED char **words,
                       G_GNUC_UNUSED GError **error)
{
    G_STRUCT_MEMBER(bool, parser->family, directive->flag) = true;
    return true;
}

static bool parse_size(Parser *parser, G_GNUC_UNUSED const Directive *directive, char **words,
                       GError **error)
{
    return option_parse_number(words[0], &parser->family->size, error) &&
           (parser->family->size <= LARGEST_LOCK ||
            failure(error, "a lock has at most %d bytes", LARGEST_LOCK));
}

static ListedName *list_name(Catalogue *catalogue, Entry entry, const char *word, GError **error)
{
    if (catalogue->patterns->len + catalogue->sections->len == MOST_PATTERNS) {
        failure(error, "more than %d names have a star or follow 'section'", MOST_PATTERNS);
        return NULL;
    }
    g_autofree char *plain = plain_name(word);
    ListedName *listed = g_new(ListedName, 1);
    *listed = (ListedName){entry, string_pool_keep(catalogue->strings, plain), strcspn(plain, "*"),
                           catalogue->listed->len};
    g_ptr_array_add(catalogue->listed, listed);
    return listed;
}

static bool parse_functions(Parser *parser, const Directive *directive, char **words,
                            GError **error)
{
    Catalogue *catalogue = parser->catalogue;
    Entry entry = {directive->role, directive->phase, parser->scope,
                   directive->needs_family ? parser->family : NULL};
    for (; *words; words++) {
        ListedName *listed = list_name(catalogue, entry, *words, error);
        if (!listed)
            return false;
        if (listed->pattern[listed->head]) {
            g_ptr_array_add(catalogue->patterns, listed);
            g_string_append_c(catalogue->initials, *listed->pattern);
        } else {
            g_hash_table_insert(catalogue->names[parser->scope], (char *)listed->pattern, listed);
        }
    }
    return true;
}

static bool parse_section(Parser *parser, G_GNUC_UNUSED const Directive *directive, char **words,
                          GError **error)
{
    static const char *const effects[] = {"none", "end", "exclusive", "shared", "either", NULL};
    int effect = option_choose(words[0], effects, error);
    parser->family->has_readers |= effect == SECTION_SHARED;
    for (words++; effect >= 0 && *words; words++) {
        g_auto(GStrv) parts = g_strsplit(*words, "=", 2);
        ListedName *listed =
            list_name(parser->catalogue, (Entry){.family = parser->family}, parts[0] ?: "", error);
        unsigned argument = 0;
        bool has_argument = parts[0] && parts[1];
        if (!listed || (has_argument && !option_parse_number(parts[1], &argument, error)))
            return false;
        listed->effect = (SectionEffect)effect;
        listed->argument = has_argument ? (int64_t)argument : -1;
        g_ptr_array_add(parser->catalogue->sections, listed);
    }
    return effect >= 0;
}

/* A word may hint at a phase on one line, and at a mode on another. */
static bool parse_hints(Parser *parser, const Directive *directive, char **words, GError **error)
{
    static const char *const kinds[] = {"idle",      "acquiring", "spinning", "releasing",
                                        "exclusive", "shared",    NULL};
    int choice = option_choose(words[0], kinds, error);
    for (words++; choice >= 0 && *words; words++) {
        char *word = g_ascii_strdown(*words, -1);
        const Hint *known = g_hash_table_lookup(parser->catalogue->hints, word);
        Hint hint = known ? *known : (Hint){0};
        if (choice >= PHASE_COUNT)
            hint.mode = choice == PHASE_COUNT ? SECTION_EXCLUSIVE : SECTION_SHARED;
        else
            hint =
                (Hint){(Phase)choice, choice && directive->role == ROLE_LOCK, !choice, hint.mode};
        g_hash_table_insert(parser->catalogue->hints, word, g_memdup2(&hint, sizeof hint));
    }
    return choice >= 0;
}

static bool parse_batches(Parser *parser, G_GNUC_UNUSED const Directive *directive, char **words,
                          G_GNUC_UNUSED GError **error)
{
    for (; *words; words++)
        g_hash_table_add(parser->catalogue->batching, g_strdup(*words));
    return true;
}

/* `owner` is a family for a sure name, and for a guess the name that all its lines share. */
static char *caller_key(const void *owner, const char *caller)
{
    g_autofree char *plain = plain_name(caller);
    return g_strdup_printf("%p %s", owner, plain);
}

static bool parse_callers(Parser *parser, const Directive *directive, char **words,
                          G_GNUC_UNUSED GError **error)
{
    const void *owner = directive->is_guess ? (const void *)parser->family->name : parser->family;
    const char *lock = string_pool_keep(parser->catalogue->strings, words[0]);
    for (words++; *words; words++)
        g_hash_table_insert(parser->catalogue->by_caller, caller_key(owner, *words), (char *)lock);
    return true;
}

static const Directive directives[] = {
    {"family", parse_family, 1, UINT_MAX},
    {"acquiring", parse_functions, 1, UINT_MAX, true, ROLE_LOCK, PHASE_ACQUIRING},
    {"spinning", parse_functions, 1, UINT_MAX, true, ROLE_LOCK, PHASE_SPINNING},
    {"releasing", parse_functions, 1, UINT_MAX, true, ROLE_LOCK, PHASE_RELEASING},
    {"size", parse_size, 1, 1, true},
    {"likely", parse_callers, 2, UINT_MAX, true, .is_guess = true},
    {"named", parse_callers, 2, UINT_MAX, true},
    {"signals", parse_flag, 0, 0, true, .flag = offsetof(Family, signals)},
    {"primitive", parse_flag, 0, 0, true, .flag = offsetof(Family, is_primitive)},
    {"call", parse_flag, 0, 0, true, .flag = offsetof(Family, is_call)},
    {"parks", parse_flag, 0, 0, true, .flag = offsetof(Family, parks)},
    {"unlocks", parse_flag, 0, 0, true, .flag = offsetof(Family, unlocks)},
    {"lasting", parse_flag, 0, 0, true, .flag = offsetof(Family, is_lasting)},
    {"section", parse_section, 2, UINT_MAX, true},
    {"wrapper", parse_functions, 1, UINT_MAX, .role = ROLE_WRAPPER},
    {"backoff", parse_functions, 1, UINT_MAX, .role = ROLE_BACKOFF},
    {"idle", parse_functions, 1, UINT_MAX, .role = ROLE_IDLE},
    {"io", parse_functions, 1, UINT_MAX, .role = ROLE_IO},
    {"ignore", parse_functions, 1, UINT_MAX, .role = ROLE_IGNORED},
    {"hints", parse_hints, 2, UINT_MAX, .role = ROLE_LOCK},
    {"suggests", parse_hints, 2, UINT_MAX},
    {"batches", parse_batches, 1, UINT_MAX},
    {"in", parse_scope, 1, 1},
};

static bool parse_line(void *data, char **words, GError **error)
{
    Parser *parser = data;
    const char *names[G_N_ELEMENTS(directives) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(directives); i++)
        names[i] = directives[i].name;
    int choice = option_choose(words[0], names, error);
    if (choice < 0)
        return false;
    const Directive *directive = &directives[choice];
    unsigned count = g_strv_length(words + 1);
    if (count < directive->least_words || count > directive->most_words)
        return failure(error, "too %s words follow '%s'",
                       count < directive->least_words ? "few" : "many", directive->name);
    if (directive->needs_family && !parser->family)
        return failure(error, "'%s' needs a family line before it", directive->name);
    return directive->parse(parser, directive, words + 1, error);
}

bool catalogue_extend(Catalogue *catalogue, const char *name, const char *text, GError **error)
{
    return word_lines_parse(name, text, parse_line, &(Parser){catalogue, NULL, SCOPE_USER}, error);
}

const Family *catalogue_family(const Catalogue *catalogue, const char *name)
{
    for (guint i = 0; i < catalogue->families->len; i++)
        if (g_str_equal(((const Family *)catalogue->families->pdata[i])->name, name))
            return catalogue->families->pdata[i];
    return NULL;
}

Catalogue *catalogue_new(void)
{
    Catalogue *catalogue = g_new(Catalogue, 1);
    *catalogue = (Catalogue){
        .strings = string_pool_new(),
        .families = g_ptr_array_new_with_free_func(g_free),
        .listed = g_ptr_array_new_with_free_func(g_free),
        .names[SCOPE_USER] = g_hash_table_new(g_str_hash, g_str_equal),
        .names[SCOPE_KERNEL] = g_hash_table_new(g_str_hash, g_str_equal),
        .patterns = g_ptr_array_new(),
        .initials = g_string_new(NULL),
        .sections = g_ptr_array_new(),
        .hints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .batching = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_caller = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_autoptr(GError) error = NULL;
    catalogue_extend(catalogue, "catalogue.txt", BUILT_IN_CATALOGUE, &error);
    g_assert_no_error(error);
    catalogue->atomic = catalogue_family(catalogue, "atomic");
    catalogue->futex = catalogue_family(catalogue, "futex");
    return catalogue;
}

void catalogue_free(Catalogue *catalogue)
{
    if (!catalogue)
        return;
    g_hash_table_unref(catalogue->batching);
    g_hash_table_unref(catalogue->by_caller);
    g_hash_table_unref(catalogue->hints);
    g_ptr_array_unref(catalogue->sections);
    g_string_free(catalogue->initials, TRUE);
    g_ptr_array_unref(catalogue->patterns);
    g_hash_table_unref(catalogue->names[SCOPE_KERNEL]);
    g_hash_table_unref(catalogue->names[SCOPE_USER]);
    g_ptr_array_unref(catalogue->listed);
    g_ptr_array_unref(catalogue->families);
    string_pool_free(catalogue->strings);
    g_free(catalogue);
}

/* Taking each piece at its first place never loses a match, so nothing is tried twice. */
static bool matches(const ListedName *listed, const char *name)
{
    if (listed->head &&
        (*name != *listed->pattern || strncmp(listed->pattern, name, listed->head) != 0))
        return false;
    const char *piece = listed->pattern + listed->head + 1;
    name += listed->head;
    for (const char *star; (star = strchr(piece, '*')); piece = star + 1) {
        name = memmem(name, strlen(name), piece, (size_t)(star - piece));
        if (!name)
            return false;
        name += star - piece;
    }
    return g_str_has_suffix(name, piece);
}

const Entry *catalogue_find(const Catalogue *catalogue, const char *function, Scope scope)
{
    static const Entry nothing;
    g_autofree char *name = plain_name(function);
    const ListedName *found = NULL;
    for (Scope one = SCOPE_USER; one <= SCOPE_KERNEL; one++) {
        const ListedName *named =
            scope & one ? g_hash_table_lookup(catalogue->names[one], name) : NULL;
        found = named && (!found || named->order > found->order) ? named : found;
    }
    for (guint i = catalogue->patterns->len; i-- > 0;) {
        char initial = catalogue->initials->str[i];
        if (initial != *name && initial != '*')
            continue;
        const ListedName *listed = catalogue->patterns->pdata[i];
        if (found && found->order > listed->order)
            break;
        if (listed->entry.scope & scope && matches(listed, name))
            return &listed->entry;
    }
    return found ? &found->entry : &nothing;
}

static SectionEffect usual_effect(const Entry *entry)
{
    const Family *family = entry->family;
    if (entry->role != ROLE_LOCK || family->signals || family->is_lasting ||
        (family->is_primitive && entry->phase == PHASE_SPINNING))
        return SECTION_NONE;
    return entry->phase == PHASE_RELEASING ? SECTION_END : SECTION_EXCLUSIVE;
}

SectionRule catalogue_section(const Catalogue *catalogue, const char *function, int64_t argument)
{
    g_autofree char *name = plain_name(function);
    for (guint i = catalogue->sections->len; i-- > 0;) {
        const ListedName *listed = catalogue->sections->pdata[i];
        if ((listed->argument < 0 || listed->argument == argument) &&
            (listed->pattern[listed->head] ? matches(listed, name)
                                           : g_str_equal(listed->pattern, name)))
            return (SectionRule){listed->effect, listed->entry.family, true};
    }
    const Entry *entry = catalogue_find(catalogue, function, SCOPE_USER);
    return (SectionRule){usual_effect(entry), entry->family,
                         entry->role != ROLE_NONE && entry->role != ROLE_WRAPPER};
}

/*
 * Words end at anything but a letter, and where a capital follows a small letter. Those among a
 * template's arguments say nothing of the function.
 */
Hint catalogue_hint(const Catalogue *catalogue, const char *function)
{
    g_autofree char *name = plain_name(function);
    Hint all = {0};
    int depth = 0;
    for (const char *at = name; *at;) {
        depth += (*at == '<') - (*at == '>');
        size_t length = 0;
        while (g_ascii_isalpha(at[length]) &&
               !(length && g_ascii_isupper(at[length]) && g_ascii_islower(at[length - 1])))
            length++;
        g_autofree char *word = g_ascii_strdown(at, (gssize)length);
        const Hint *hint = g_hash_table_lookup(catalogue->hints, word);
        if (hint && depth <= 0)
            all = (Hint){MAX(all.phase, hint->phase), all.is_lock || hint->is_lock,
                         all.is_idle || hint->is_idle, MAX(all.mode, hint->mode)};
        at += MAX(length, 1);
    }
    return all;
}

const char *catalogue_named(const Catalogue *catalogue, const Family *family, const char *caller)
{
    g_autofree char *key = caller_key(family, caller);
    return g_hash_table_lookup(catalogue->by_caller, key);
}

const char *catalogue_likely(const Catalogue *catalogue, const Family *family, const char *caller)
{
    g_autofree char *key = caller_key(family->name, caller);
    return g_hash_table_lookup(catalogue->by_caller, key);
}

bool catalogue_batches(const Catalogue *catalogue, const char *lock)
{
    return g_hash_table_contains(catalogue->batching, lock);
}

const Family *catalogue_atomic(const Catalogue *catalogue)
{
    return catalogue->atomic;
}

const Family *catalogue_futex(const Catalogue *catalogue)
{
    return catalogue->futex;
}
