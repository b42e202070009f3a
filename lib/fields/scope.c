#include "fields/scope.h"

void scope_init(Scope *scope, Catalog *catalog, Image *image, uint64_t address)
{
    *scope = (Scope){catalog, g_array_new(FALSE, FALSE, sizeof(Dwarf_Die))};
    debug_info_scopes_at(image_debug_info(image), address, scope->blocks);
    guint first = scope->blocks->len;
    while (first > 0 &&
           dwarf_tag(&g_array_index(scope->blocks, Dwarf_Die, --first)) == DW_TAG_lexical_block)
        ;
    g_array_remove_range(scope->blocks, 0, first);
    /* After LTO the code's own unit has no types; they are where the function was declared. */
    Dwarf_Attribute name;
    if (scope->blocks->len && die_attribute((Dwarf_Die *)scope->blocks->data, DW_AT_name, &name))
        scope->unit_count +=
            dwarf_cu_die(name.cu, scope->units, NULL, NULL, NULL, NULL, NULL, NULL) != NULL;
    scope->unit_count +=
        debug_info_unit_at(image_debug_info(image), address, &scope->units[scope->unit_count]);
}

void scope_clear(Scope *scope)
{
    g_array_unref(scope->blocks);
}

typedef bool TagTest(int tag);

static bool find_child(Dwarf_Die *block, const char *name, TagTest *is_wanted, Dwarf_Die *found)
{
    FOR_EACH_CHILD(child, block) {
        if (is_wanted(dwarf_tag(&child)) && g_strcmp0(die_name(&child), name) == 0) {
            *found = child;
            return true;
        }
    }
    return false;
}

static bool find_local(Scope *scope, const char *name, TagTest *is_wanted, Dwarf_Die *found)
{
    for (guint i = scope->blocks->len; i-- > 0;) {
        Dwarf_Die *block = &g_array_index(scope->blocks, Dwarf_Die, i), origin;
        if (find_child(block, name, is_wanted, found) ||
            (die_follow(block, DW_AT_abstract_origin, &origin) &&
             find_child(&origin, name, is_wanted, found)))
            return true;
    }
    return false;
}

static bool is_variable(int tag)
{
    return tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;
}

static bool is_type(int tag)
{
    return tag_is_record(tag) || tag == DW_TAG_typedef || tag == DW_TAG_template_type_parameter;
}

Type *scope_variable(Scope *scope, const char *name)
{
    Dwarf_Die die;
    if (find_local(scope, name, is_variable, &die))
        return type_of(catalog_types(scope->catalog), &die);
    Type *type = NULL;
    for (int i = 0; i < scope->unit_count && !type; i++)
        type = catalog_unit_variable(scope->catalog, &scope->units[i], name);
    return type;
}

static bool find_in_unit(Scope *scope, Dwarf_Die *unit, const char *name, bool is_tag, Type **type)
{
    g_autoptr(GPtrArray) found = type_names_find(catalog_type_names(scope->catalog, unit), name);
    bool is_known = false, is_ambiguous = false;
    for (guint i = 0; i < found->len && !is_ambiguous; i++) {
        Dwarf_Die die = ((const NamedType *)found->pdata[i])->die;
        /* C keeps tags apart from other names. */
        if (is_tag != tag_is_record(dwarf_tag(&die)) && (is_tag || die_is_c(&die)))
            continue;
        Type *other = type_from(catalog_types(scope->catalog), &die);
        is_ambiguous = is_known && !type_equal(*type, other);
        *type = is_ambiguous ? NULL : other;
        is_known = true;
    }
    return is_known;
}

bool scope_type(Scope *scope, const char *name, bool is_tag, Type **type)
{
    Types *types = catalog_types(scope->catalog);
    Dwarf_Die die;
    *type = NULL;
    if (!is_tag && find_local(scope, name, is_variable, &die))
        return false;
    if (find_local(scope, name, is_tag ? tag_is_record : is_type, &die)) {
        *type = tag_is_record(dwarf_tag(&die)) || dwarf_tag(&die) == DW_TAG_typedef
                    ? type_from(types, &die)
                    : type_of(types, &die);
        return true;
    }
    for (int i = 0; i < scope->unit_count; i++)
        if (find_in_unit(scope, &scope->units[i], name, is_tag, type))
            return true;
    return false;
}
