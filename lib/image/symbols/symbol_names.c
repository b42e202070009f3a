#include "image/symbols/symbol_names.h"

#include "image/source/paths.h"
#include "image/symbols/demangle.h"
#include "image/symbols/names.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A function as its source has it. The compiler may have made several symbols of it. */
typedef struct {
    Namesake namesake;
    uint64_t address;
    const char *raw; /* of the symbol that it was found by */
} SourceFunction;

/* Work on the symbols that share a hash. Strings are in the pool, so equal ones are the same. */
typedef struct {
    SourceFinder sources;
    StringPool *strings;
    GHashTable *functions; /* by signature and origin */
    GHashTable *by_name;   /* to a GPtrArray that owns its SourceFunctions */
} Namer;

/* A mangled name starts with its scopes and its identifier, each after its length. */
static uint32_t hash_identifiers(const char *raw)
{
    const char *at = raw + strlen("_Z"), *end = at + strlen(at);
    at += strspn(at, "Z");
    bool is_nested = *at == 'N';
    at += strspn(at, "NrVKRO");
    at += g_str_has_prefix(at, "St") ? 2 : 0;
    uint64_t hash = 0;
    do {
        at += *at == 'L';
        size_t length = 0;
        for (; g_ascii_isdigit(*at) && length < (size_t)(end - at); at++)
            length = length * 10 + (size_t)(*at - '0');
        if (!length || length > (size_t)(end - at) ||
            (length == RUST_HASH_LENGTH && *at == 'h' && hash))
            break;
        hash = XXH3_64bits_withSeed(at, length, hash);
        at += length;
    } while (is_nested);
    return (uint32_t)hash;
}

uint32_t symbol_name_hash(const char *raw)
{
    if (raw[0] == '_' && raw[1] == 'Z')
        return hash_identifiers(raw);
    const char *stop = strchrnul(raw, '.');
    return (uint32_t)XXH3_64bits(raw, *stop ? name_stem_length(raw) : (size_t)(stop - raw));
}

uint32_t constructor_name_hash(const char *class_name)
{
    const char *start = class_name + (g_str_has_prefix(class_name, "std::") ? strlen("std::") : 0);
    g_autofree char *bare = g_strndup(start, strcspn(start, "<"));
    g_auto(GStrv) identifiers = g_strsplit(bare, "::", -1);
    g_autoptr(GString) raw = g_string_new("_ZN");
    for (char **identifier = identifiers; *identifier; identifier++)
        g_string_append_printf(raw, "%zu%s", strlen(*identifier), *identifier);
    return hash_identifiers(raw->str);
}

/* What link-time optimization adds to keep local functions apart, as in ".lto_priv.1"; or "". */
static char *unique_suffix(const char *raw)
{
    const char *start = strstr(raw, ".lto_priv.") ?: strstr(raw, ".llvm.") ?: strstr(raw, ".__uniq.");
    const char *number = start ? strchr(start + 1, '.') + 1 : NULL;
    return start ? g_strndup(start, (size_t)(strchrnul(number, '.') - start)) : g_strdup("");
}

static const char *keep_and_free(StringPool *strings, char *text)
{
    g_autofree char *owned = text;
    return string_pool_keep(strings, owned);
}

/* In a list of symbols nothing says whose a clone is, so it counts as a function of its own. */
static char *stem_of(const Namer *namer, const char *raw)
{
    return g_strndup(raw, namer->sources.file_at ? name_stem_length(raw) : strlen(raw));
}

static bool is_clone(const Namer *namer, const NamedSymbol *symbol)
{
    g_autofree char *stem = stem_of(namer, symbol->raw);
    g_autofree char *suffix = unique_suffix(symbol->raw);
    return strlen(stem) + strlen(suffix) < strlen(symbol->raw);
}

static const char *key_of(const Namer *namer, const char *signature, const char *raw, uint32_t unit)
{
    g_autofree char *suffix = unique_suffix(raw);
    g_autofree char *hash = rust_hash(raw);
    return string_pool_printf(namer->strings, "%s\n%s\n%s\n%u", signature, hash ?: "",
                              hash ? "" : suffix, hash ? 0 : unit);
}

static SourceFunction *add_function(Namer *namer, const NamedSymbol *symbol, const char *stem,
                                    const char *signature)
{
    const char *hash = keep_and_free(namer->strings, rust_hash(symbol->raw));
    g_autofree char *suffix = unique_suffix(symbol->raw);
    SourceFunction *function = g_new(SourceFunction, 1);
    *function =
        (SourceFunction){{signature, hash ?: symbol->file, symbol->is_global && !hash && !*suffix},
                         symbol->address,
                         symbol->raw};
    /* The current version of a function keeps its name to itself. */
    g_autofree char *plain = demangle(stem);
    const char *name =
        string_pool_printf(namer->strings, "%s\n%d", plain ?: stem, symbol->is_old_version);
    GPtrArray *namesakes = g_hash_table_lookup(namer->by_name, name);
    if (!namesakes)
        g_hash_table_insert(namer->by_name, (char *)name,
                            namesakes = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(namesakes, function);
    return function;
}

/*
 * The variants of a constructor are one function, and a clone is of the function in its own file,
 * or else of the global one. But one name at two addresses is two functions, except for stubs.
 */
static SourceFunction *function_of(Namer *namer, const NamedSymbol *symbol)
{
    g_autofree char *stem = stem_of(namer, symbol->raw);
    const char *signature =
        keep_and_free(namer->strings, demangle_signature(stem) ?: g_strdup(stem));
    const char *key = key_of(namer, signature, symbol->raw, symbol->unit);
    SourceFunction *function = g_hash_table_lookup(namer->functions, key);
    if (!function && is_clone(namer, symbol))
        function = g_hash_table_lookup(namer->functions, key_of(namer, signature, symbol->raw, 0));
    g_autofree char *hash = rust_hash(symbol->raw);
    if (function &&
        (hash || !g_str_equal(function->raw, symbol->raw) || g_str_has_suffix(stem, "@plt")))
        return function;
    function = add_function(namer, symbol, stem, signature);
    g_hash_table_insert(namer->functions, (char *)key, function);
    return function;
}

/* A symbol table has only the base names of files, and after link-time optimization none. */
static void find_files(const Namer *namer, const GPtrArray *namesakes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) repeated = g_hash_table_new(NULL, NULL);
    g_autofree const char **keys = g_new(const char *, namesakes->len);
    for (guint i = 0; i < namesakes->len; i++) {
        const Namesake *namesake = namesakes->pdata[i];
        keys[i] = string_pool_printf(namer->strings, "%s\n%s", namesake->signature,
                                     path_base_name(namesake->file ?: ""));
        if (!g_hash_table_add(seen, (char *)keys[i]))
            g_hash_table_add(repeated, (char *)keys[i]);
    }
    for (guint i = 0; i < namesakes->len; i++) {
        SourceFunction *function = namesakes->pdata[i];
        Namesake *namesake = &function->namesake;
        if (!namesake->is_global && (!namesake->file || g_hash_table_contains(repeated, keys[i])))
            namesake->file =
                namer->sources.file_at(namer->sources.data, function->address) ?: namesake->file;
    }
}

static const char *qualified_name(const Namer *namer, const NamedSymbol *symbol,
                                  const Namesake *namesake)
{
    const char *place =
        symbol->is_old_version && !*namesake->place ? " (old version)" : namesake->place;
    if (!namesake->needs_signature && !*place)
        return NULL;
    g_autofree char *name =
        (namesake->needs_signature ? demangle_signature : demangle)(symbol->raw);
    return string_pool_printf(namer->strings, "%s%s", name ?: symbol->raw, place);
}

/* The symbols whose plain name another has too. Most that share a hash are only like each other. */
static GPtrArray *find_repeated(const Namer *namer, GArray *symbols)
{
    g_autoptr(GHashTable) is_repeated = g_hash_table_new(NULL, NULL);
    g_autofree const char **names = g_new(const char *, symbols->len);
    for (guint i = 0; i < symbols->len; i++) {
        g_autofree char *stem = stem_of(namer, g_array_index(symbols, NamedSymbol, i).raw);
        g_autofree char *plain = demangle(stem);
        names[i] = string_pool_keep(namer->strings, plain ?: stem);
        g_hash_table_insert(is_repeated, (char *)names[i],
                            GINT_TO_POINTER(g_hash_table_contains(is_repeated, names[i])));
    }
    GPtrArray *repeated = g_ptr_array_new();
    for (guint i = 0; i < symbols->len; i++)
        if (g_hash_table_lookup(is_repeated, names[i]))
            g_ptr_array_add(repeated, &g_array_index(symbols, NamedSymbol, i));
    return repeated;
}

void symbols_qualify(GArray *symbols, SourceFinder sources, StringPool *strings)
{
    g_autoptr(StringPool) scratch = string_pool_new();
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Namer namer = {sources, scratch, functions, by_name};
    g_autoptr(GPtrArray) repeated = find_repeated(&namer, symbols);
    NamedSymbol **all = (NamedSymbol **)repeated->pdata;
    g_autofree SourceFunction **owners = g_new0(SourceFunction *, repeated->len);
    for (int clones = 0; clones < 2; clones++)
        for (guint i = 0; i < repeated->len; i++)
            if (is_clone(&namer, all[i]) == clones)
                owners[i] = function_of(&namer, all[i]);
    GHashTableIter names;
    g_hash_table_iter_init(&names, by_name);
    for (void *value; g_hash_table_iter_next(&names, NULL, &value);) {
        const GPtrArray *namesakes = value;
        if (namesakes->len > 1 && sources.file_at)
            find_files(&namer, namesakes);
        namesakes_qualify((Namesake *const *)namesakes->pdata, namesakes->len, scratch);
    }
    for (guint i = 0; i < repeated->len; i++)
        all[i]->name =
            string_pool_keep(strings, qualified_name(&namer, all[i], &owners[i]->namesake));
}

char *symbol_full_name(const NamedSymbol *symbol)
{
    g_autofree char *signature = demangle_signature(symbol->raw);
    g_autofree char *hash = rust_hash(symbol->raw);
    const char *place = hash ?: symbol->is_global ? "global" : symbol->file;
    return place ? g_strdup_printf("%s (%s)", signature ?: symbol->raw, path_base_name(place))
                 : g_strdup(signature ?: symbol->raw);
}
