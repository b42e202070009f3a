#include "fields/catalog.h"

#include "fields/linkage.h"
#include "image/ranges.h"
#include "image/symbols/names.h"

enum { DEEPEST_SCOPE = 64, MOST_HOMES = 16 };

typedef struct {
    uint64_t address;
    Dwarf_Die die;
} Placed;

/* Of one unit, or of them all. */
typedef struct {
    GArray *variables;   /* Placed, by address */
    GHashTable *names;   /* to a Dwarf_Die: the functions and variables that a unit declares */
    GHashTable *statics; /* likewise, its variables that are declared or placed */
    TypeNames *types;
    bool is_whole;
} Index;

struct Catalog {
    DebugInfo *info;
    Types *types;
    GHashTable *units;    /* from the bytes of a unit's DIE to its Index */
    Index *whole;         /* NULL until it is needed: it takes reading all the DWARF */
    GHashTable *imported; /* the partial units that the index being built has read */
    Linkage *linkage;
    SymbolTable *functions;
    GHashTable *homes; /* from a variable's Symbol to the Dwarf_Dies of its possible units */
};

static void index_free(void *data)
{
    Index *index = data;
    g_array_unref(index->variables);
    g_hash_table_unref(index->names);
    g_hash_table_unref(index->statics);
    type_names_free(index->types);
    g_free(index);
}

static bool location_address(Dwarf_Attribute *location, uint64_t *address)
{
    Dwarf_Op *ops;
    size_t count;
    Dwarf_Attribute indexed;
    if (dwarf_getlocation(location, &ops, &count) != 0 || count < 1 || count > 2 ||
        (count == 2 && ops[1].atom != DW_OP_plus_uconst))
        return false;
    if (ops->atom == DW_OP_addr)
        *address = ops->number;
    else if ((ops->atom != DW_OP_addrx && ops->atom != DW_OP_GNU_addr_index) ||
             dwarf_getlocation_attr(location, ops, &indexed) != 0 ||
             dwarf_formaddr(&indexed, address) != 0)
        return false;
    *address += count == 2 ? ops[1].number : 0;
    return *address != 0;
}

static void add_name(GHashTable *names, Dwarf_Die *die)
{
    const char *name = die_name(die);
    if (name && !g_hash_table_contains(names, name))
        g_hash_table_insert(names, (char *)name, g_memdup2(die, sizeof *die));
}

static void add_type(Catalog *catalog, Index *index, Dwarf_Die *die, const char *scope)
{
    Dwarf_Die type;
    if (!die_name(die))
        return;
    bool is_defined = die_peel_type(die, &type);
    if (is_defined) {
        die_follow(&type, DW_AT_signature, &type);
        is_defined = tag_is_record(dwarf_tag(&type)) && dwarf_hasattr(&type, DW_AT_byte_size);
    }
    if (dwarf_hasattr(die, DW_AT_specification))
        scope = types_scope_of(catalog->types, die);
    /* A cast may name any type. */
    if (is_defined || !index->is_whole)
        type_names_add(index->types, scope, die, is_defined ? dwarf_bytesize(&type) : 0);
}

static void add_variable(Index *index, Dwarf_Die *die)
{
    Dwarf_Attribute location;
    Placed placed = {.die = *die};
    bool has_location = dwarf_attr(die, DW_AT_location, &location);
    if (has_location ? !location_address(&location, &placed.address)
                     : !dwarf_hasattr(die, DW_AT_external))
        return;
    if (has_location)
        g_array_append_val(index->variables, placed);
    else if (!index->is_whole)
        add_name(index->names, die);
    if (!index->is_whole)
        add_name(index->statics, die);
}

static void add_children(Catalog *catalog, Index *index, Dwarf_Die *parent, const char *scope,
                         int depth);

/* Types in functions are not qualified. A unit's index leaves them to the function's scopes. */
static void add_within(Catalog *catalog, Index *index, Dwarf_Die *die, const char *scope, int depth)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
        add_children(catalog, index, die, index->is_whole ? "" : NULL, depth + 1);
    } else if (tag == DW_TAG_namespace || tag_is_record(tag)) {
        if (scope && dwarf_hasattr(die, DW_AT_specification))
            scope = types_scope_of(catalog->types, die);
        g_autofree char *inner =
            scope && die_name(die) ? g_strconcat(scope, die_name(die), "::", NULL) : NULL;
        add_children(catalog, index, die, inner ?: scope, depth + 1);
    }
}

static void add_children(Catalog *catalog, Index *index, Dwarf_Die *parent, const char *scope,
                         int depth)
{
    Dwarf_Die imported;
    if (depth > DEEPEST_SCOPE)
        return;
    bool is_in_record = tag_is_record(dwarf_tag(parent));
    FOR_EACH_CHILD(die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable && !is_in_record)
            add_variable(index, &die);
        else if (scope && (tag_is_record(tag) || tag == DW_TAG_typedef))
            add_type(catalog, index, &die, scope);
        else if (!index->is_whole && tag == DW_TAG_subprogram && depth == 0)
            add_name(index->names, &die);
        else if (tag == DW_TAG_imported_unit && die_follow(&die, DW_AT_import, &imported) &&
                 g_hash_table_add(catalog->imported, imported.addr))
            add_children(catalog, index, &imported, scope, depth + 1);
        /* The members of a C struct are many, and none of them is a type. */
        if (!tag_is_record(tag) || !die_is_c(&die))
            add_within(catalog, index, &die, scope, depth);
    }
}

static Index *start_index(Catalog *catalog, bool is_whole)
{
    g_hash_table_remove_all(catalog->imported);
    Index *index = g_new(Index, 1);
    *index = (Index){g_array_new(FALSE, FALSE, sizeof(Placed)),
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free), type_names_new(),
                     is_whole};
    return index;
}

static Index *unit_index(Catalog *catalog, Dwarf_Die *unit)
{
    Index *index = g_hash_table_lookup(catalog->units, unit->addr);
    if (!index) {
        index = start_index(catalog, false);
        add_children(catalog, index, unit, "", 0);
        sort_by_address(index->variables);
        g_hash_table_insert(catalog->units, unit->addr, index);
    }
    return index;
}

/* A split unit is opened by way of its code, since debug_info checks the file first. */
static void unsplit(Catalog *catalog, Dwarf_Die *unit)
{
    Dwarf_Addr base, start, end;
    if ((dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name)) &&
        dwarf_ranges(unit, 0, &base, &start, &end) > 0)
        debug_info_unit_at(catalog->info, start, unit);
}

static Index *whole_index(Catalog *catalog)
{
    if (catalog->whole)
        return catalog->whole;
    catalog->whole = start_index(catalog, true);
    Dwarf *dwarf = debug_info_dwarf(catalog->info);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
        if (!unit.addr || !g_hash_table_add(catalog->imported, unit.addr))
            continue;
        unsplit(catalog, &unit);
        add_children(catalog, catalog->whole, &unit, "", 0);
    }
    sort_by_address(catalog->whole->variables);
    return catalog->whole;
}

/* False if the index has none, or several that differ. */
static bool find_defined(const Index *index, const char *name, Dwarf_Die *definition)
{
    g_autofree char *exact = g_strconcat("::", name, NULL);
    g_autoptr(GPtrArray) found = type_names_find(index->types, exact);
    const NamedType *first = NULL;
    for (guint i = 0; i < found->len; i++) {
        const NamedType *type = found->pdata[i];
        if (first && type->size && type->size != first->size)
            return false;
        first = first ?: type->size ? type : NULL;
    }
    if (first)
        *definition = first->die;
    return first;
}

/* A compiler that leaves a class out has it beside its constructor or its virtual table. */
static bool find_definition(void *data, const char *name, Dwarf_Die *definition)
{
    Catalog *catalog = data;
    g_autoptr(GArray) constructors = symbol_table_constructors(catalog->functions, name);
    for (guint i = 0; i < MIN(constructors->len, MOST_HOMES); i++) {
        Dwarf_Die unit;
        if (debug_info_unit_at(catalog->info, g_array_index(constructors, uint64_t, i), &unit) &&
            find_defined(unit_index(catalog, &unit), name, definition))
            return true;
    }
    return find_defined(whole_index(catalog), name, definition);
}

Catalog *catalog_new(Image *image)
{
    const CodeSource *code = image_code(image);
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .info = image_debug_info(image),
        .types = types_new(machine_facts(code->machine)->pointer_size, code->big_endian,
                           find_definition, catalog),
        .units = g_hash_table_new_full(NULL, NULL, NULL, index_free),
        .imported = g_hash_table_new(NULL, NULL),
        .linkage = linkage_new(image_elf_file(image)),
        .functions = image_function_table(image),
        .homes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    g_hash_table_unref(catalog->homes);
    linkage_free(catalog->linkage);
    g_hash_table_unref(catalog->imported);
    g_clear_pointer(&catalog->whole, index_free);
    g_hash_table_unref(catalog->units);
    types_free(catalog->types);
    g_free(catalog);
}

Types *catalog_types(const Catalog *catalog)
{
    return catalog->types;
}

static bool find_placed(Catalog *catalog, Index *index, uint64_t address, Global *global)
{
    Placed *placed = last_up_to_address(index->variables, address);
    if (!placed)
        return false;
    *global =
        (Global){die_name(&placed->die), type_of(catalog->types, &placed->die), placed->address};
    return global->name && address - placed->address < (uint64_t)global->type->size;
}

/* A symbol may be decorated: "stdout@GLIBC_2.2.5", "malloc@plt", "0000001e.plt_call.malloc". */
static Dwarf_Die *find_declared(Catalog *catalog, Dwarf_Die *unit, const char *symbol, int tag)
{
    if (strstr(symbol, ".plt_call."))
        symbol = strstr(symbol, ".plt_call.") + strlen(".plt_call.");
    g_autofree char *name = name_unqualified(symbol);
    *strchrnul(name, '@') = '\0';
    Dwarf_Die *die = unit ? g_hash_table_lookup(unit_index(catalog, unit)->names, name) : NULL;
    return die && dwarf_tag(die) == tag ? die : NULL;
}

static bool find_external(Catalog *catalog, Dwarf_Die *unit, const char *name, uint64_t address,
                          Global *global)
{
    Dwarf_Die *die = find_declared(catalog, unit, name, DW_TAG_variable);
    if (die)
        *global = (Global){die_name(die), type_of(catalog->types, die), address};
    return die;
}

static bool find_at_home(Catalog *catalog, Machine machine, const Symbol *variable,
                         uint64_t address, Global *global)
{
    GArray *units = g_hash_table_lookup(catalog->homes, variable);
    if (!units)
        g_hash_table_insert(catalog->homes, (void *)variable,
                            units = debug_info_units_placing(catalog->info, variable->address));
    for (guint i = 0; i < units->len; i++)
        if (find_placed(catalog, unit_index(catalog, &g_array_index(units, Dwarf_Die, i)), address,
                        global))
            return true;
    /* For other machines, clang merges variables and places each by the address of the first. */
    return !machine_is_x86(machine) && find_placed(catalog, whole_index(catalog), address, global);
}

bool catalog_variable_at(Catalog *catalog, Image *image, Dwarf_Die *unit, uint64_t address,
                         Global *global)
{
    if (unit && find_placed(catalog, unit_index(catalog, unit), address, global))
        return true;
    const Symbol *symbol = image_variable_at(image, address);
    return symbol && (find_external(catalog, unit, symbol->name, symbol->address, global) ||
                      find_at_home(catalog, image_machine(image), symbol, address, global));
}

bool catalog_table_entry(Catalog *catalog, Dwarf_Die *unit, uint64_t slot, Global *global)
{
    *global = (Global){0};
    const char *name = NULL;
    return linkage_entry(catalog->linkage, slot, &global->address, &name) &&
           (!name || find_external(catalog, unit, name, 0, global));
}

Type *catalog_result(Catalog *catalog, Image *image, Dwarf_Die *unit, uint64_t address)
{
    const Symbol *symbol = image_symbol_at(image, address);
    Dwarf_Die *die = symbol ? find_declared(catalog, unit, symbol->name, DW_TAG_subprogram) : NULL;
    if (die || !symbol)
        return die ? type_of(catalog->types, die) : NULL;
    /* A clone, such as foo.isra.0, need not return what the source says. */
    if (memchr(symbol->name, '.', name_placeless_length(symbol->name)) ||
        strstr(symbol->name, "[clone "))
        return NULL;
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug_info_scopes_at(catalog->info, address, scopes);
    return scopes->len ? type_of(catalog->types, &g_array_index(scopes, Dwarf_Die, 0)) : NULL;
}

Type *catalog_unit_variable(Catalog *catalog, Dwarf_Die *unit, const char *name)
{
    Index *index = unit_index(catalog, unit);
    Dwarf_Die *die = g_hash_table_lookup(index->statics, name);
    return die ? type_of(catalog->types, die) : NULL;
}

const TypeNames *catalog_type_names(Catalog *catalog, Dwarf_Die *unit)
{
    return (unit ? unit_index(catalog, unit) : whole_index(catalog))->types;
}
