#include "fields/naming.h"

#include <inttypes.h>

enum { MOST_MEMBERS = 1 << 16 };

/* A struct of one member, such as an atomic integer, says nothing that its own name does not. */
static bool is_wrapper(Type *type)
{
    for (int depth = 0; depth < LONGEST_PATH && type_has_members(type); depth++) {
        guint count;
        const Part *parts = type_parts(type, &count);
        if (count != 1 || parts->bits)
            return false;
        type = parts->type;
    }
    return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

static bool is_named_member(const Step *step)
{
    return step->part && step->part->name;
}

static int significant_length(const Path *path)
{
    for (int i = 0; i < path->length; i++)
        if (is_named_member(&path->steps[i]) && is_wrapper(path->steps[i].part->type))
            return i + 1;
    return path->length;
}

/*
 * The step whose holder gives the field its name, or -1. That is the outermost struct, but a union
 * that pads it does not count, and an inherited member belongs to the class that declares it.
 */
static int naming_step(const Path *path, int length)
{
    for (int i = 0; i < length; i++) {
        const Step *step = &path->steps[i];
        if (!step->part || step->part->is_base || !step->holder->name)
            continue;
        bool has_struct =
            i + 1 < length && step->part->type->kind == TYPE_STRUCT && step->part->type->name;
        if (step->holder->kind == TYPE_STRUCT || !has_struct)
            return i;
    }
    return -1;
}

/* `joint` goes before the first member. Returns whether there was one. */
static bool append_steps(GString *text, const Step *steps, int count, const char *joint,
                         bool with_indexes)
{
    bool has_member = false;
    for (const Step *step = steps; step < steps + count; step++) {
        if (is_named_member(step)) {
            g_string_append(g_string_append(text, joint), step->part->name);
            has_member = true;
        } else if (step->part) {
            continue;
        } else if (with_indexes) {
            g_string_append_printf(text, "[%" PRId64 "]",
                                   step->offset / type_target(step->holder)->size);
        } else {
            g_string_append(text, "[]");
        }
        joint = ".";
    }
    return has_member;
}

static const char *expression_of(StringPool *strings, TypedValue pointer, const char *base,
                                 const Path *path, int length)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, *base == '*' ? "(%s)%s" : "%s%s", base, path->is_indexed ? "[]" : "");
    size_t bare = text->len;
    bool is_object = pointer.is_variable || path->is_indexed;
    append_steps(text, path->steps, length, is_object ? "." : "->", false);
    if (text->len == bare && !is_object)
        g_string_printf(text, "*%s", base);
    return string_pool_keep(strings, text->str);
}

static Holder holder_of(Namer *namer, Type *type, int64_t offset)
{
    g_hash_table_insert(namer->holders, (char *)type_identity(type), type);
    return (Holder){type_identity(type), (uint64_t)type->size, (uint64_t)offset};
}

static size_t list_holders(Namer *namer, const Path *path, Holder *holders)
{
    size_t count = 0;
    for (const Step *step = path->steps; step < path->steps + path->length; step++)
        if (step->part && step->holder->name)
            holders[count++] = holder_of(namer, step->holder, step->offset);
    if (type_has_members(path->leaf) && path->leaf->name &&
        (!count || holders[count - 1].type != type_identity(path->leaf)))
        holders[count++] = holder_of(namer, path->leaf, path->leaf_offset);
    return count;
}

Field *name_field(Namer *namer, TypedValue pointer, Base base, const Path *path)
{
    StringPool *strings = namer->strings;
    Holder holders[LONGEST_PATH + 1];
    int length = significant_length(path), first = naming_step(path, length);
    Field field = {.holder_count = list_holders(namer, path, holders),
                   .is_in_variable = pointer.is_variable};
    if (base.expression)
        field.expression = expression_of(strings, pointer, base.expression, path, length);
    if (base.name)
        field.plain_name = expression_of(strings, pointer, base.name, path, length);
    /* A struct that has no name goes by that of its variable. */
    const char *type = first >= 0 ? path->steps[first].holder->name : NULL;
    if (!type && pointer.is_variable && path->length > 0) {
        type = pointer.name;
        first = 0;
    }
    g_autoptr(GString) name = g_string_new(type);
    if (type && append_steps(name, path->steps + first, length - first, ".", false)) {
        field.name = string_pool_keep(strings, name->str);
        field.type = type;
        field.offset = (uint64_t)path->steps[first].offset;
    }
    if (!field.name && !field.expression && !field.holder_count)
        return NULL;
    Field *block = g_malloc(sizeof field + field.holder_count * sizeof *holders);
    field.holders = memcpy(block + 1, holders, field.holder_count * sizeof *holders);
    *block = field;
    return block;
}

static bool is_reserved(const Step *step)
{
    const char *name = is_named_member(step) ? step->part->name : "";
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

/* Whether a step only enters the lock: to its first number, or to all that a wrapper holds. */
static bool is_inside_lock(const Step *step, bool is_last)
{
    guint count = 0;
    if (step->part)
        type_parts(step->holder, &count);
    return step->part && (!step->part->name || count == 1 || step->holder->kind == TYPE_UNION ||
                          (is_last && !step->offset && !type_has_members(step->part->type)));
}

char *name_lock(const Path *path)
{
    int length = 0;
    while (length < path->length && !is_reserved(&path->steps[length]))
        length++;
    for (int kept; length > 0; length = kept) {
        /* An element goes with its array, if that is all that the lock holds. */
        kept = length - 1 - (length > 1 && !path->steps[length - 1].part);
        if (!is_inside_lock(&path->steps[kept], kept + 1 == path->length))
            break;
    }
    int first = naming_step(path, length);
    if (first < 0)
        return NULL;
    GString *name = g_string_new(path->steps[first].holder->name);
    append_steps(name, path->steps + first, length - first, ".", false);
    return g_string_free(name, FALSE);
}

char *name_element(const char *variable, const Path *path)
{
    GString *text = g_string_new(variable);
    append_steps(text, path->steps, significant_length(path), ".", true);
    return g_string_free(text, FALSE);
}

typedef struct {
    StringPool *strings;
    GArray *members;
    GString *prefix;
    int visits;
} Lister;

static void add_member(Lister *lister, const Part *part, int64_t offset)
{
    Dwarf_Die die = part->die;
    g_autofree char *type = type_spelling_of(&die);
    Member member = {
        string_pool_keep(lister->strings, lister->prefix->str),
        part->bits ? string_pool_printf(lister->strings, "%s:%u", type, part->bits)
                   : string_pool_keep(lister->strings, type),
        (uint64_t)offset,
        (uint64_t)part->size,
    };
    g_array_append_val(lister->members, member);
}

/* Nested structs are opened up. A union that has a name stays whole, since its members overlap. */
static void list_members(Lister *lister, Type *type, int64_t offset, int depth)
{
    guint count;
    const Part *parts = type_parts(type, &count);
    size_t length = lister->prefix->len;
    for (guint i = 0; i < count && lister->visits++ < MOST_MEMBERS; i++) {
        const Part *part = &parts[i];
        if (part->name)
            g_string_append_printf(lister->prefix, "%s%s", length ? "." : "", part->name);
        bool is_opened = part->name ? part->type->kind == TYPE_STRUCT && !is_wrapper(part->type)
                                    : type_has_members(part->type);
        if (is_opened && depth < LONGEST_PATH)
            list_members(lister, part->type, offset + part->offset, depth + 1);
        else if (part->name)
            add_member(lister, part, offset + part->offset);
        g_string_truncate(lister->prefix, length);
    }
}

static void list_embedded(GArray *embedded, Type *type, int64_t offset, int depth, int *visits)
{
    guint count;
    const Part *parts = type_parts(type, &count);
    for (guint i = 0; i < count && depth < LONGEST_PATH && ++*visits < MOST_MEMBERS; i++) {
        Type *inner = parts[i].type;
        while (inner->kind == TYPE_ARRAY)
            inner = type_target(inner);
        if (!type_has_members(inner))
            continue;
        int64_t start = offset + parts[i].offset;
        if (inner->name)
            g_array_append_vals(
                embedded, &(Holder){type_identity(inner), (uint64_t)inner->size, (uint64_t)start},
                1);
        list_embedded(embedded, inner, start, depth + 1, visits);
    }
}

static int compare_members(const void *left, const void *right)
{
    const Member *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

TypeLayout *name_members(StringPool *strings, Type *type)
{
    g_autoptr(GArray) members = g_array_sized_new(FALSE, FALSE, sizeof(Member), 1);
    g_autoptr(GString) prefix = g_string_new(NULL);
    list_members(&(Lister){strings, members, prefix}, type, 0, 0);
    g_array_sort(members, compare_members);
    g_autoptr(GArray) embedded = g_array_new(FALSE, FALSE, sizeof(Holder));
    list_embedded(embedded, type, 0, 0, &(int){0});
    return layout_new(strings, type_identity(type), (uint64_t)type->size, members, embedded);
}

TypeLayout *layout_new(StringPool *strings, const char *identity, uint64_t size,
                       const GArray *members, const GArray *embedded)
{
    g_autofree char *name = type_name_of(identity);
    TypeLayout *layout =
        g_malloc(sizeof *layout + members->len * sizeof(Member) + embedded->len * sizeof(Holder));
    Member *own_members = (Member *)(layout + 1);
    Holder *own_embedded = (Holder *)(own_members + members->len);
    for (guint i = 0; i < members->len; i++)
        own_members[i] = g_array_index(members, Member, i);
    for (guint i = 0; i < embedded->len; i++)
        own_embedded[i] = g_array_index(embedded, Holder, i);
    *layout = (TypeLayout){string_pool_keep(strings, name),
                           identity,
                           size,
                           own_members,
                           members->len,
                           own_embedded,
                           embedded->len};
    return layout;
}
