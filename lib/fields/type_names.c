#include "fields/type_names.h"

#include "fields/fields.h"

#include <dwarf.h>

enum { MOST_NAMESAKES = 1 << 14, LONGEST_NAME = 1 << 14 };

struct TypeNames {
    GHashTable *all;     /* NamedType */
    GHashTable *by_stem; /* from a name without scopes or template arguments to its NamedTypes */
};

static guint named_type_hash(const void *data)
{
    const NamedType *type = data;
    return g_str_hash(type->name) + (guint)type->line;
}

static gboolean named_type_equal(const void *left, const void *right)
{
    const NamedType *a = left, *b = right;
    return a->size == b->size && a->line == b->line && g_str_equal(a->name, b->name);
}

static void named_type_free(void *type)
{
    g_free(((NamedType *)type)->name);
    g_free(type);
}

TypeNames *type_names_new(void)
{
    TypeNames names = {
        g_hash_table_new_full(named_type_hash, named_type_equal, named_type_free, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    return g_memdup2(&names, sizeof names);
}

void type_names_free(TypeNames *names)
{
    g_hash_table_unref(names->by_stem);
    g_hash_table_unref(names->all);
    g_free(names);
}

static char *without_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    for (int depth = 0; *name; name++) {
        depth += *name == '<';
        if (depth == 0)
            g_string_append_c(bare, *name);
        depth -= *name == '>' && depth > 0;
    }
    return g_string_free(bare, FALSE);
}

static char *stem_of(const char *name)
{
    g_autofree char *bare = without_arguments(name);
    const char *colon = strrchr(bare, ':');
    return g_strdup(colon ? colon + 1 : bare);
}

static bool is_tail(const char *name, const char *asked)
{
    if (!g_str_has_suffix(name, asked))
        return false;
    size_t start = strlen(name) - strlen(asked);
    return start == 0 || name[start - 1] == ':';
}

bool type_name_matches(const char *name, const char *asked)
{
    if (g_str_has_prefix(asked, "::"))
        return g_str_equal(name, asked + 2);
    if (is_tail(name, asked))
        return true;
    g_autofree char *bare = strchr(name, '<') ? without_arguments(name) : NULL;
    return bare && is_tail(bare, asked);
}

char *type_name_of(const char *identity)
{
    return g_strndup(identity, strcspn(identity, "\t"));
}

void type_names_add(TypeNames *names, const char *scope, Dwarf_Die *die, int size)
{
    g_autofree char *name = g_strconcat(scope, die_name(die), NULL);
    NamedType type = {name, *die, size, die_number(die, DW_AT_decl_line, 0)};
    if (strlen(name) > LONGEST_NAME || g_hash_table_contains(names->all, &type))
        return;
    g_autofree char *stem = stem_of(name);
    GPtrArray *namesakes = g_hash_table_lookup(names->by_stem, stem);
    if (!namesakes)
        g_hash_table_insert(names->by_stem, g_steal_pointer(&stem), namesakes = g_ptr_array_new());
    if (namesakes->len == MOST_NAMESAKES)
        return;
    type.name = g_steal_pointer(&name);
    g_ptr_array_add(namesakes, g_memdup2(&type, sizeof type));
    g_hash_table_add(names->all, namesakes->pdata[namesakes->len - 1]);
}

GPtrArray *type_names_find(const TypeNames *names, const char *asked)
{
    g_autofree char *stem = stem_of(asked);
    const GPtrArray *namesakes = g_hash_table_lookup(names->by_stem, stem);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; namesakes && i < namesakes->len; i++)
        if (type_name_matches(((const NamedType *)namesakes->pdata[i])->name, asked))
            g_ptr_array_add(found, namesakes->pdata[i]);
    return found;
}

void type_names_list(const TypeNames *names, GPtrArray *list)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, names->all);
    for (void *type; g_hash_table_iter_next(&iterator, &type, NULL);)
        g_ptr_array_add(list, ((NamedType *)type)->name);
}
