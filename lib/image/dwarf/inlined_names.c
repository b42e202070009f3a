#include "image/dwarf/inlined_names.h"

#include "image/dwarf/die.h"
#include "image/symbols/demangle.h"
#include "image/symbols/hash_index.h"
#include "image/symbols/names.h"

#include <dwarf.h>

/* A function as its source has it. Each unit that uses it has a DIE of its own. */
typedef struct {
    Namesake namesake;
    const char *plain;
    uint32_t line;
    const char *symbol; /* the name of its code that is not inlined, or NULL */
    bool has_several_symbols;
} Definition;

struct InlinedNames {
    DebugInfo *info;
    StringPool *strings;
    GArray *dies;       /* of all the functions that are defined */
    HashIndex *index;   /* by their short names */
    GHashTable *done;   /* the short names whose functions have been named */
    GHashTable *by_key; /* see key_of() */
    GHashTable *by_origin;
};

InlinedNames *inlined_names_new(DebugInfo *info)
{
    GArray *dies = debug_info_definitions(info);
    uint32_t *hashes = g_new(uint32_t, dies->len);
    for (guint i = 0; i < dies->len; i++)
        hashes[i] = g_str_hash(die_name(&g_array_index(dies, Dwarf_Die, i)) ?: "");
    InlinedNames *names = g_new(InlinedNames, 1);
    *names = (InlinedNames){info,
                            string_pool_new(),
                            dies,
                            hash_index_new(hashes, dies->len),
                            g_hash_table_new(g_str_hash, g_str_equal),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(NULL, NULL)};
    return names;
}

void inlined_names_free(InlinedNames *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->by_origin);
    g_hash_table_unref(names->by_key);
    g_hash_table_unref(names->done);
    hash_index_free(names->index);
    g_array_unref(names->dies);
    string_pool_free(names->strings);
    g_free(names);
}

static Definition describe(InlinedNames *names, Dwarf_Die *die)
{
    const char *linkage_name = die_text(die, DW_AT_linkage_name);
    g_autofree char *signature = linkage_name ? demangle_signature(linkage_name) : NULL;
    const char *plain =
        string_pool_keep(names->strings, debug_info_function_name(names->info, die) ?: "");
    Definition definition = {{string_pool_keep(names->strings, signature) ?: plain}, plain};
    definition.namesake.is_global = die_attribute(die, DW_AT_external, &(Dwarf_Attribute){0});
    const char *file =
        definition.namesake.is_global ? NULL : debug_info_declared_file(names->info, die);
    if (file) {
        g_autofree char *canonical = g_canonicalize_filename(file, "/");
        definition.namesake.file = string_pool_keep(names->strings, canonical);
        definition.line = (uint32_t)die_number(die, DW_AT_decl_line, 0);
    }
    return definition;
}

/* Equal, and at one address, for the DIEs of one function. */
static const char *key_of(InlinedNames *names, const Definition *definition)
{
    return string_pool_printf(names->strings, "%s\n%s\n%u", definition->namesake.signature,
                              definition->namesake.file ?: "", definition->line);
}

static void note_symbol(InlinedNames *names, Image *image, Dwarf_Die *die, Definition *definition)
{
    Dwarf_Addr base, start, end;
    const Symbol *symbol =
        dwarf_ranges(die, 0, &base, &start, &end) > 0 ? image_symbol_at(image, start) : NULL;
    if (!symbol)
        return;
    g_autofree char *name = name_without_suffixes(symbol->name);
    g_autofree char *plain = name_unqualified(name);
    if (!g_str_equal(plain, definition->plain))
        return;
    const char *kept = string_pool_keep(names->strings, name);
    definition->has_several_symbols |= definition->symbol && definition->symbol != kept;
    definition->symbol = kept;
}

static int compare_definitions(const void *left, const void *right)
{
    const Definition *a = *(Definition *const *)left, *b = *(Definition *const *)right;
    return strcmp(a->plain, b->plain) ?: (a->line > b->line) - (a->line < b->line);
}

/* The Definitions with a short name, in order of their whole names. */
static GPtrArray *find_definitions(InlinedNames *names, Image *image, const char *short_name)
{
    g_autoptr(GArray) found = hash_index_find(names->index, g_str_hash(short_name));
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    GPtrArray *definitions = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < found->len; i++) {
        Dwarf_Die *die = &g_array_index(names->dies, Dwarf_Die, g_array_index(found, uint32_t, i));
        Definition described = describe(names, die);
        const char *key = key_of(names, &described);
        Definition *definition = g_hash_table_lookup(known, key);
        if (!definition) {
            g_ptr_array_add(definitions, definition = g_memdup2(&described, sizeof described));
            g_hash_table_insert(known, (char *)key, definition);
        }
        note_symbol(names, image, die, definition);
    }
    g_ptr_array_sort(definitions, compare_definitions);
    return definitions;
}

static const char *name_of(InlinedNames *names, const Definition *definition)
{
    const Namesake *namesake = &definition->namesake;
    if (definition->symbol && !definition->has_several_symbols)
        return definition->symbol;
    return string_pool_printf(names->strings, "%s%s",
                              namesake->needs_signature ? namesake->signature : definition->plain,
                              namesake->place);
}

static void name_all(InlinedNames *names, Image *image, const char *short_name)
{
    g_autoptr(GPtrArray) definitions = find_definitions(names, image, short_name);
    Definition **all = (Definition **)definitions->pdata;
    for (guint first = 0, end = 0; first < definitions->len; first = end) {
        while (end < definitions->len && all[end]->plain == all[first]->plain)
            end++;
        namesakes_qualify((Namesake *const *)all + first, end - first, names->strings);
    }
    for (guint i = 0; i < definitions->len; i++)
        g_hash_table_insert(names->by_key, (char *)key_of(names, all[i]),
                            (char *)name_of(names, all[i]));
}

const char *inlined_name(InlinedNames *names, Image *image, Dwarf_Die *call)
{
    Dwarf_Die origin;
    if (!die_follow(call, DW_AT_abstract_origin, &origin))
        origin = *call;
    const char *name = g_hash_table_lookup(names->by_origin, origin.addr);
    if (name)
        return name;
    const char *short_name = die_name(&origin) ?: "";
    if (g_hash_table_add(names->done, (char *)short_name))
        name_all(names, image, short_name);
    Definition own = describe(names, &origin);
    name = g_hash_table_lookup(names->by_key, key_of(names, &own)) ?: own.plain;
    g_hash_table_insert(names->by_origin, origin.addr, (char *)name);
    return name;
}
