#include "image/symbols/symbol_list.h"

/* kallsyms has no sizes. This keeps the last symbol before a gap from claiming all of the gap. */
enum { LONGEST_REACH = 128 << 10 };
enum { MOST_MODULES = 1 << 14, USUAL_LINE = 40 };

typedef struct {
    Backing backing;
    char *text;     /* owned, or NULL */
    uint64_t start; /* the lowest address of a function */
} ListBacking;

struct Kallsyms {
    char *text;
    ListBacking *kernel;
    GHashTable *modules; /* name to ListBacking */
};

static void list_backing_free(Backing *backing)
{
    g_free(((ListBacking *)backing)->text);
    g_free(backing);
}

static ListBacking *list_backing_new(char *text)
{
    static const BackingOps ops = {.free = list_backing_free};
    ListBacking *list = g_new(ListBacking, 1);
    *list = (ListBacking){
        .backing = {.ops = &ops,
                    .functions = symbol_table_new(ALIAS_LAST),
                    .variables = symbol_table_new(ALIAS_LAST)},
        .text = text,
        .start = UINT64_MAX,
    };
    return list;
}

static void list_backing_finish(ListBacking *list)
{
    symbol_table_finish(list->backing.functions, NULL);
    symbol_table_finish(list->backing.variables, NULL);
}

/* Cuts the next line off `*rest`; NULL at the end. */
static char *take_line(char **rest)
{
    char *line = *rest, *end = strchrnul(line, '\n');
    if (!*line)
        return NULL;
    *rest = *end ? end + 1 : end;
    if (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    return line;
}

/* Reads a hexadecimal number and the spaces after it. */
static bool take_number(char **at, uint64_t *number)
{
    /* Each digit's value, plus one. */
    static const uint8_t digits[UINT8_MAX + 1] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
        12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    char *start = (*at)[0] == '0' && (*at)[1] == 'x' ? *at + 2 : *at, *end = start;
    uint64_t value = 0;
    for (uint64_t digit; (digit = digits[(uint8_t)*end]); end++)
        value = value * 16 + digit - 1;
    if (end == start || end - start > 16 || *end != ' ')
        return false;
    while (*end == ' ')
        end++;
    *at = end;
    *number = value;
    return true;
}

/* Cuts "\t[module]" off a name, and gives the part of the list that the symbol belongs to. */
static ListBacking *take_owner(Kallsyms *list, char *name)
{
    char *blank = strchr(name, '\t') ?: strchrnul(name, ' '); /* far quicker than strcspn() */
    char *module = *blank ? strchr(blank, '[') : NULL;
    *blank = '\0';
    if (!module)
        return list->kernel;
    *strchrnul(++module, ']') = '\0';
    ListBacking *owner = g_hash_table_lookup(list->modules, module);
    if (!owner && g_hash_table_size(list->modules) < MOST_MODULES)
        g_hash_table_insert(list->modules, module, owner = list_backing_new(NULL));
    return owner;
}

static void add_kernel_symbol(Kallsyms *list, char *line)
{
    SymbolEntry entry = {0};
    if (!take_number(&line, &entry.address) || !entry.address || !line[0] || line[1] != ' ')
        return;
    char type = g_ascii_tolower(line[0]), *name = line + 2;
    ListBacking *owner = take_owner(list, name);
    if (!owner || !*name || *name == '$') /* Arm's marks of code and data */
        return;
    entry.name = name;
    entry.limit = saturating_add(entry.address, LONGEST_REACH);
    if (type == 't' || type == 'w') {
        symbol_table_add(owner->backing.functions, &entry);
        owner->start = MIN(owner->start, entry.address);
    } else if (type == 'd' || type == 'b' || type == 'r') {
        symbol_table_add(owner->backing.variables, &entry);
    }
}

/* In a perf map, by contrast, a name that repeats is one function that was compiled again. */
static void finish_kernel_part(ListBacking *part)
{
    list_backing_finish(part);
    symbol_table_keep_apart(part->backing.functions, (SourceFinder){0});
}

Kallsyms *kallsyms_parse(char *text)
{
    Kallsyms *list = g_new(Kallsyms, 1);
    *list = (Kallsyms){
        .text = text,
        .kernel = list_backing_new(NULL),
        .modules =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)backing_free),
    };
    symbol_table_expect(list->kernel->backing.functions, strlen(text) / USUAL_LINE);
    for (char *line; (line = take_line(&text));)
        add_kernel_symbol(list, line);
    finish_kernel_part(list->kernel);
    GHashTableIter modules;
    g_hash_table_iter_init(&modules, list->modules);
    for (void *module; g_hash_table_iter_next(&modules, NULL, &module);)
        finish_kernel_part(module);
    if (!kallsyms_backing(list, NULL))
        g_clear_pointer(&list, kallsyms_free);
    return list;
}

void kallsyms_free(Kallsyms *list)
{
    if (!list)
        return;
    g_hash_table_unref(list->modules);
    backing_free(&list->kernel->backing);
    g_free(list->text);
    g_free(list);
}

Backing *kallsyms_backing(const Kallsyms *list, const char *module)
{
    ListBacking *part = module ? g_hash_table_lookup(list->modules, module) : list->kernel;
    return part && symbol_table_count(part->backing.functions) ? &part->backing : NULL;
}

bool kallsyms_address(const Kallsyms *list, const char *name, uint64_t *address)
{
    return symbol_table_address_of(list->kernel->backing.functions, name, address) ||
           symbol_table_address_of(list->kernel->backing.variables, name, address);
}

uint64_t kallsyms_module_start(const Kallsyms *list, const char *module)
{
    const Backing *backing = kallsyms_backing(list, module);
    return backing ? ((const ListBacking *)backing)->start : 0;
}

Backing *perf_map_parse(char *text)
{
    ListBacking *map = list_backing_new(text);
    for (char *line; (line = take_line(&text));) {
        SymbolEntry entry = {0};
        if (take_number(&line, &entry.address) && take_number(&line, &entry.size) && entry.size &&
            *line) {
            entry.name = line;
            symbol_table_add(map->backing.functions, &entry);
        }
    }
    list_backing_finish(map);
    return &map->backing;
}
