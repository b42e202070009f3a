#include "image/symbols/names.h"

#include "image/source/paths.h"

#include <string.h>

const char *const clone_suffixes[] = {"isra",     "constprop", "part",       "cold",        "llvm",
                                      "lto_priv", "__uniq",    "localalias", "specialized", NULL};

size_t name_stem_length(const char *name)
{
    for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
        for (const char *const *suffix = clone_suffixes; *suffix; suffix++) {
            size_t size = strlen(*suffix), length = dot - name;
            if (strncmp(dot + 1, *suffix, size) != 0)
                continue;
            const char *rest = dot + 1 + size;
            /* Go writes pkg.part and Java Engine.cold(), but a numbered suffix has its number. */
            bool needs_number = !strstr("cold localalias", *suffix);
            if (needs_number ? *rest != '.' || !g_ascii_isxdigit(rest[1]) : !strchr(".])", *rest))
                continue;
            if (length > 8 && g_str_has_prefix(dot - 8, " [clone "))
                return length - 8;
            return length > 2 && g_str_has_prefix(dot - 2, " (") ? length - 2 : length;
        }
    }
    return strlen(name);
}

/* Where the brackets that end at `length` open; `length` if there are none. */
static size_t bracket_start(const char *name, size_t length)
{
    if (!length || name[length - 1] != ')')
        return length;
    int depth = 0;
    for (size_t at = length - 1; at > 0; at--)
        if (!(depth += (name[at] == ')') - (name[at] == '(')))
            return at;
    return length;
}

size_t name_placeless_length(const char *name)
{
    size_t length = strlen(name), start = bracket_start(name, length);
    /* Rust's demangler writes a clone's suffix in the same way. */
    bool is_place = start < length && name[start - 1] == ' ' && name[start + 1] != '.';
    return is_place ? start - 1 : length;
}

char *name_without_suffixes(const char *name)
{
    size_t length = name_placeless_length(name);
    g_autofree char *placeless = g_strndup(name, length);
    return g_strdup_printf("%.*s%s", (int)name_stem_length(placeless), name, name + length);
}

char *name_unqualified(const char *name)
{
    size_t length = name_placeless_length(name);
    size_t ending = MIN(strcspn(name, "@"), length);
    const char *close = memrchr(name, ')', ending);
    size_t after = close ? (size_t)(close + 1 - name) : 0;
    /* Only words such as const may follow the parameters. */
    bool is_last = close && (after == ending || name[after] == ' ') &&
                   after + strspn(name + after, " &" G_CSET_a_2_z) >= ending;
    size_t start = is_last ? bracket_start(name, after) : ending;
    bool is_operator = start >= 8 && g_str_has_prefix(name + start - 8, "operator()");
    if (start == after || is_operator)
        start = ending;
    return g_strdup_printf("%.*s%.*s", (int)start, name, (int)(length - ending), name + ending);
}

char *name_brief(const char *name)
{
    char *brief = name_unqualified(name), *out = brief;
    unsigned depth = 0;
    for (const char *at = brief; *at; at++) {
        if (!depth && g_str_has_prefix(at, "operator")) {
            memmove(out, at, strlen(at) + 1);
            return brief;
        }
        depth -= depth && *at == '>';
        char letter = *at;
        if (!depth)
            *out++ = letter;
        depth += letter == '<' && at > brief;
    }
    *out = '\0';
    return brief;
}

static void free_group(void *group)
{
    g_ptr_array_unref(group);
}

static void add_to_group(GHashTable *groups, const char *key, void *member)
{
    GPtrArray *group = g_hash_table_lookup(groups, key);
    if (!group)
        g_hash_table_insert(groups, (char *)key, group = g_ptr_array_new());
    g_ptr_array_add(group, member);
}

static void place_by_number(const GPtrArray *twins, const char *where, StringPool *strings)
{
    for (guint i = 0; i < twins->len; i++)
        ((Namesake *)twins->pdata[i])->place =
            twins->len == 1 && *where
                ? string_pool_printf(strings, " (%s)", where)
                : string_pool_printf(strings, " (%s%s#%u)", where, *where ? " " : "", i + 1);
}

static void place_by_file(const GPtrArray *rivals, StringPool *strings)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < rivals->len; i++)
        if (((Namesake *)rivals->pdata[i])->file)
            g_ptr_array_add(files, (char *)((Namesake *)rivals->pdata[i])->file);
    g_autoptr(PathLabels) labels = path_labels_new(files);
    g_autoptr(GHashTable) by_file =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_group);
    for (guint i = 0; i < rivals->len; i++) {
        Namesake *rival = rivals->pdata[i];
        const char *where = rival->file ? path_label(labels, rival->file) : "";
        add_to_group(by_file, rival->is_global ? "global" : where, rival);
    }
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, by_file);
    for (void *where, *twins; g_hash_table_iter_next(&groups, &where, &twins);)
        place_by_number(twins, g_hash_table_size(by_file) > 1 ? where : "", strings);
}

void namesakes_qualify(Namesake *const *namesakes, size_t count, StringPool *strings)
{
    g_autoptr(GHashTable) by_signature =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_group);
    for (size_t i = 0; i < count; i++)
        add_to_group(by_signature, namesakes[i]->signature, namesakes[i]);
    for (size_t i = 0; i < count; i++) {
        namesakes[i]->needs_signature = g_hash_table_size(by_signature) > 1;
        namesakes[i]->place = "";
    }
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, by_signature);
    for (void *rivals; g_hash_table_iter_next(&groups, NULL, &rivals);)
        if (((GPtrArray *)rivals)->len > 1)
            place_by_file(rivals, strings);
}
