#include "fields/types.h"

#include "base/string_pool.h"

/* Damaged DWARF can make a type contain itself. */
enum { DEEPEST_TYPE = 32, MOST_DIMENSIONS = 8 };

static const int64_t LARGEST_TYPE = INT64_C(1) << 40;

struct Types {
    GHashTable *by_die; /* from the address of a DIE's bytes */
    GPtrArray *all;
    GHashTable *typedef_names; /* of types with no tag, in the units that were searched */
    GHashTable *searched_units;
    GHashTable *scopes; /* of the nested types in `scoped_units`, from the address of a DIE */
    GHashTable *scoped_units;
    StringPool *strings;
    Type opaque;
    int pointer_size;
    bool is_big_endian;
    DefinitionFinder *find;
    void *data;
};

static void type_free(void *data)
{
    Type *type = data;
    g_clear_pointer(&type->parts, g_array_unref);
    g_free(type);
}

Types *types_new(int pointer_size, bool is_big_endian, DefinitionFinder *find, void *data)
{
    Types *types = g_new(Types, 1);
    *types = (Types){
        .by_die = g_hash_table_new(NULL, NULL),
        .all = g_ptr_array_new_with_free_func(type_free),
        .typedef_names = g_hash_table_new(NULL, NULL),
        .searched_units = g_hash_table_new(NULL, NULL),
        .scopes = g_hash_table_new(NULL, NULL),
        .scoped_units = g_hash_table_new(NULL, NULL),
        .strings = string_pool_new(),
        .opaque.owner = types,
        .pointer_size = pointer_size,
        .is_big_endian = is_big_endian,
        .find = find,
        .data = data,
    };
    return types;
}

void types_free(Types *types)
{
    string_pool_free(types->strings);
    g_hash_table_unref(types->scoped_units);
    g_hash_table_unref(types->scopes);
    g_hash_table_unref(types->searched_units);
    g_hash_table_unref(types->typedef_names);
    g_ptr_array_unref(types->all);
    g_hash_table_unref(types->by_die);
    g_free(types);
}

/* Whatever is absent, not a constant or absurd gives `otherwise`. */
static int64_t number_of(Dwarf_Die *die, unsigned name, int64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    bool is_known = dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0;
    return is_known && number < (Dwarf_Word)LARGEST_TYPE ? (int64_t)number : otherwise;
}

static bool is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static bool is_pointer(int tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static Type *add_type(Types *types, TypeKind kind, Dwarf_Die *die, int64_t size)
{
    Type *type = g_new(Type, 1);
    *type = (Type){.kind = kind, .size = size, .owner = types, .die = *die};
    g_ptr_array_add(types->all, type);
    return type;
}

/* In `typedef struct {...} Name, *Pointer`, nothing leads from Pointer to Name. */
static const char *typedef_name(Types *types, Dwarf_Die *die)
{
    Dwarf_Die unit, named;
    if (dwarf_diecu(die, &unit, NULL, NULL) && g_hash_table_add(types->searched_units, unit.addr))
        FOR_EACH_CHILD(child, &unit)
            if (dwarf_tag(&child) == DW_TAG_typedef && die_follow(&child, DW_AT_type, &named) &&
                named.cu == child.cu && !g_hash_table_contains(types->typedef_names, named.addr))
                g_hash_table_insert(types->typedef_names, named.addr, (char *)die_name(&child));
    return g_hash_table_lookup(types->typedef_names, die->addr);
}

static void note_scopes(Types *types, Dwarf_Die *parent, const char *scope, int depth)
{
    FOR_EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (!tag_is_record(tag) && tag != DW_TAG_namespace)
            continue;
        if (*scope)
            g_hash_table_insert(types->scopes, child.addr, (char *)scope);
        if (depth < DEEPEST_TYPE && dwarf_haschildren(&child) > 0)
            note_scopes(types, &child,
                        die_name(&child)
                            ? string_pool_printf(types->strings, "%s%s::",
                                                 types_scope_of(types, &child), die_name(&child))
                            : scope,
                        depth + 1);
    }
}

const char *types_scope_of(Types *types, Dwarf_Die *die)
{
    Dwarf_Die declaration, unit;
    if (die_follow(die, DW_AT_specification, &declaration) && declaration.cu == die->cu)
        die = &declaration;
    if (dwarf_diecu(die, &unit, NULL, NULL) && g_hash_table_add(types->scoped_units, unit.addr) &&
        !die_is_c(&unit))
        note_scopes(types, &unit, "", 0);
    return g_hash_table_lookup(types->scopes, die->addr) ?: "";
}

static const char *scope_of(Type *type)
{
    return type->scope = type->scope ?: types_scope_of(type->owner, &type->die);
}

static int64_t element_count(Dwarf_Die *subrange)
{
    return number_of(subrange, DW_AT_count, number_of(subrange, DW_AT_upper_bound, -1) + 1);
}

static Type *read_type(Types *types, Dwarf_Die *die, int depth);

static Type *read_type_of(Types *types, Dwarf_Die *die, int depth)
{
    Dwarf_Die type;
    return die_follow(die, DW_AT_type, &type) ? read_type(types, &type, depth + 1) : &types->opaque;
}

static Type *read_array(Types *types, Dwarf_Die *die, int depth)
{
    int64_t counts[MOST_DIMENSIONS], size;
    int dimensions = 0;
    FOR_EACH_CHILD(child, die) {
        if (dimensions == MOST_DIMENSIONS)
            return &types->opaque;
        counts[dimensions++] = element_count(&child);
    }
    Type *type = read_type_of(types, die, depth);
    while (dimensions-- > 0) {
        if (!type->size || __builtin_mul_overflow(type->size, counts[dimensions], &size) ||
            size > LARGEST_TYPE)
            return &types->opaque;
        Type *array = add_type(types, TYPE_ARRAY, die, size);
        array->count = counts[dimensions];
        array->target = type;
        type = array;
    }
    return type;
}

/* C cannot use the members of a struct that it only declares, but C++ compilers leave them out. */
static bool find_definition(Types *types, Dwarf_Die *die, Dwarf_Die *definition)
{
    Dwarf_Die unit;
    if (die_follow(die, DW_AT_signature, definition))
        return true;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    bool is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
                  language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
    if (!is_cxx || !die_name(die))
        return false;
    g_autofree char *name = g_strconcat(types_scope_of(types, die), die_name(die), NULL);
    return types->find(types->data, name, definition);
}

static Type *read_record(Types *types, Dwarf_Die *die, TypeKind kind, int depth)
{
    Dwarf_Die definition;
    if (!dwarf_hasattr(die, DW_AT_byte_size))
        return find_definition(types, die, &definition) ? read_type(types, &definition, depth + 1)
                                                        : &types->opaque;
    Type *type = add_type(types, kind, die, number_of(die, DW_AT_byte_size, 0));
    type->name = die_name(die) ?: typedef_name(types, die);
    return type;
}

static Type *read_new_type(Types *types, Dwarf_Die *die, int depth)
{
    int tag = dwarf_tag(die);
    if (is_alias(tag)) {
        Type *type = read_type_of(types, die, depth);
        if (tag == DW_TAG_typedef && type_has_members(type) && !type->name) {
            /* A copy, or the name of the original would depend on what had been read before. */
            type = add_type(types, type->kind, &type->die, type->size);
            type->name = die_name(die);
        }
        return type;
    }
    if (is_pointer(tag))
        return add_type(types, TYPE_POINTER, die, types->pointer_size);
    switch (tag) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        return add_type(types, TYPE_SCALAR, die, number_of(die, DW_AT_byte_size, 0));
    case DW_TAG_array_type:
        return read_array(types, die, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return read_record(types, die, TYPE_STRUCT, depth);
    case DW_TAG_union_type:
        return read_record(types, die, TYPE_UNION, depth);
    default:
        return &types->opaque;
    }
}

static Type *read_type(Types *types, Dwarf_Die *die, int depth)
{
    Type *type = g_hash_table_lookup(types->by_die, die->addr);
    if (type || depth > DEEPEST_TYPE)
        return type ?: &types->opaque;
    type = read_new_type(types, die, depth);
    g_hash_table_insert(types->by_die, die->addr, type);
    return type;
}

Type *type_from(Types *types, Dwarf_Die *die)
{
    return read_type(types, die, 0);
}

Type *type_of(Types *types, Dwarf_Die *die)
{
    return read_type_of(types, die, 0);
}

Type *type_target(Type *type)
{
    if (!type->target)
        type->target = type_of(type->owner, &type->die);
    return type->target;
}

/* Negative for a virtual base, whose place is known only at run time. */
static int64_t member_offset(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
        return 0;
    bool is_constant = dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1 &&
                       ops->atom == DW_OP_plus_uconst && ops->number < (Dwarf_Word)LARGEST_TYPE;
    return is_constant ? (int64_t)ops->number : -1;
}

static void place_bit_field(const Types *types, Part *part)
{
    int64_t first = number_of(&part->die, DW_AT_data_bit_offset, -1);
    if (first < 0) {
        /* The older way counts from the most significant bit of a storage unit. */
        Dwarf_Attribute attribute;
        Dwarf_Word bit = 0;
        dwarf_formudata(dwarf_attr(&part->die, DW_AT_bit_offset, &attribute), &bit);
        int64_t unit = 8 * number_of(&part->die, DW_AT_byte_size, part->size);
        first = 8 * part->offset +
                (types->is_big_endian ? (int16_t)bit : unit - (int16_t)bit - part->bits);
    }
    part->offset = first < 0 ? -1 : first / 8;
    part->size = (first % 8 + part->bits + 7) / 8;
}

static bool is_empty_class(Type *type)
{
    if (type->kind != TYPE_STRUCT || type->size > 1)
        return false;
    FOR_EACH_CHILD(child, &type->die)
        if (dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))
            return false;
    return true;
}

static bool read_part(Types *types, Dwarf_Die *die, Part *part)
{
    int tag = dwarf_tag(die);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(die, DW_AT_declaration))
        return false;
    Type *type = type_of(types, die);
    *part = (Part){
        .offset = member_offset(die),
        .size = type->size,
        .name = die_name(die),
        .type = type,
        .die = *die,
        .bits = (uint16_t)number_of(die, DW_AT_bit_size, 0),
        .is_base = tag == DW_TAG_inheritance,
    };
    if (part->name && g_str_has_prefix(part->name, "_vptr"))
        part->name = "_vptr";
    if (part->bits && part->offset >= 0)
        place_bit_field(types, part);
    return part->offset >= 0 && !is_empty_class(type);
}

static int compare_parts(const void *left, const void *right)
{
    const Part *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

const Part *type_parts(Type *type, guint *count)
{
    if (!type->parts) {
        type->parts = g_array_new(FALSE, FALSE, sizeof(Part));
        Part part;
        FOR_EACH_CHILD(child, &type->die)
            if (read_part(type->owner, &child, &part))
                g_array_append_val(type->parts, part);
        g_array_sort(type->parts, compare_parts);
    }
    *count = type->parts->len;
    return (const Part *)type->parts->data;
}

const char *type_identity(Type *type)
{
    if (type->identity)
        return type->identity;
    guint count, hash = (guint)type->size;
    const Part *parts = type_parts(type, &count);
    for (guint i = 0; i < count; i++)
        hash = hash * 31 + g_str_hash(parts[i].name ?: "") + (guint)parts[i].offset;
    return type->identity = string_pool_printf(type->owner->strings, "%s%s\t%x", scope_of(type),
                                               type->name ?: "", hash);
}

bool type_equal(Type *a, Type *b)
{
    for (int depth = 0; a != b && depth < DEEPEST_TYPE; depth++) {
        if (a->kind != b->kind || a->size != b->size)
            return false;
        if (type_has_members(a))
            return a->name && g_strcmp0(a->name, b->name) == 0 &&
                   g_str_equal(scope_of(a), scope_of(b));
        if (a->kind != TYPE_POINTER && a->kind != TYPE_ARRAY)
            return true;
        a = type_target(a);
        b = type_target(b);
    }
    return a == b;
}

bool type_is_open_ended(Type *type)
{
    for (int depth = 0; type->kind == TYPE_STRUCT && depth < DEEPEST_TYPE; depth++) {
        guint count;
        const Part *parts = type_parts(type, &count);
        if (count == 0)
            return false;
        type = parts[count - 1].type;
    }
    return type->kind == TYPE_ARRAY && type->count <= 1;
}

static void spell_dimensions(GString *declarator, Dwarf_Die *array)
{
    if (*declarator->str == '*' || *declarator->str == '&')
        g_string_append_c(g_string_prepend_c(declarator, '('), ')');
    FOR_EACH_CHILD(child, array) {
        if (element_count(&child))
            g_string_append_printf(declarator, "[%" G_GINT64_FORMAT "]", element_count(&child));
        else
            g_string_append(declarator, "[]");
    }
}

static const char *keyword_of(int tag)
{
    return tag == DW_TAG_structure_type     ? "struct "
           : tag == DW_TAG_union_type       ? "union "
           : tag == DW_TAG_enumeration_type ? "enum "
                                            : "";
}

char *type_spelling_of(Dwarf_Die *die)
{
    g_autoptr(GString) declarator = g_string_new(NULL);
    const char *keyword = "", *name = "void";
    Dwarf_Die type = *die;
    for (int depth = 0; depth < DEEPEST_TYPE && die_follow(&type, DW_AT_type, &type); depth++) {
        int tag = dwarf_tag(&type);
        if (is_pointer(tag)) {
            g_string_prepend_c(declarator, tag == DW_TAG_pointer_type ? '*' : '&');
        } else if (tag == DW_TAG_array_type) {
            spell_dimensions(declarator, &type);
        } else if (tag == DW_TAG_subroutine_type) {
            g_string_append(g_string_prepend_c(declarator, '('), ")()");
        } else if (tag == DW_TAG_typedef || !is_alias(tag)) {
            keyword = keyword_of(tag);
            name = die_name(&type) ?: "{...}";
            break;
        }
    }
    bool is_apart = declarator->len > 0 && *declarator->str != '[';
    return g_strconcat(keyword, name, is_apart ? " " : "", declarator->str, NULL);
}
