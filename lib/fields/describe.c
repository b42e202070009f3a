#include "fields/describe.h"

/* How many loads an expression goes back through, as in a->b->c->d. */
enum { LONGEST_EXPRESSION = 3, LONGEST_DISPATCH = 8 };

/* Whether one is the other seen from further out, as after a cast to a struct's first member. */
static bool is_same_member(const Path *a, const Path *b)
{
    if (!a->length || !b->length)
        return a->length == b->length && type_equal(a->leaf, b->leaf);
    const Step *here = &a->steps[a->length - 1], *there = &b->steps[b->length - 1];
    return here->part && there->part && g_strcmp0(here->part->name, there->part->name) == 0 &&
           type_equal(a->leaf, b->leaf);
}

/* The one reading that fits, or the one of several that `source` mentions; else NULL. */
static const TypedValue *choose(const Readings *readings, int64_t size, const char *source,
                                Path *path)
{
    const TypedValue *chosen = NULL;
    bool is_tied = false, is_confirmed = false;
    for (const TypedValue *pointer = readings->pointers;
         pointer < readings->pointers + readings->count; pointer++) {
        Path trial;
        path_find(access_through(*pointer, size), source, &trial);
        bool is_mentioned = trial.fit > FIT_DOUBTFUL && path_is_mentioned(&trial, source);
        if (trial.fit <= FIT_DOUBTFUL || is_mentioned < is_confirmed)
            continue;
        if (chosen && is_mentioned == is_confirmed) {
            is_tied |= !is_same_member(path, &trial);
            continue;
        }
        chosen = pointer;
        *path = trial;
        is_tied = false;
        is_confirmed = is_mentioned;
    }
    return is_tied || (readings->needs_source && !is_confirmed) ? NULL : chosen;
}

/* A block copy or a prefetch is about a whole object, whatever member comes first in it. */
static bool is_about_member(const Instruction *instruction, const Readings *readings)
{
    return instruction->kind != KIND_STRING &&
           !(instruction->traits & TRAIT_PREFETCH &&
             (!readings->count || !readings->pointers[0].offset));
}

/* Whether a jump to known places in the function goes by what the instruction reads. */
static bool reads_switch_table(const Body *body, uint32_t index)
{
    const Function *part = body->parts[index >= body->parts[0]->count];
    const Instruction *load = body_instruction(body, index);
    uint64_t derived = load->writes;
    uint32_t first = load->index;
    if (!load->memory.reads || load->memory.index == NO_REGISTER)
        return false;
    for (uint32_t i = first; i < MIN(first + LONGEST_DISPATCH, part->count); i++) {
        const Instruction *next = function_instruction(part, i);
        bool is_derived = i == first || (next->reads & derived && !next->memory.reads);
        if (next->flow != FLOW_NEXT)
            return is_derived && next->flow == FLOW_JUMP && next->traits & TRAIT_INDIRECT &&
                   function_successors(part, i).count > 0;
        derived = is_derived ? derived | next->writes : derived & ~next->writes;
    }
    return false;
}

/*
 * In array[i - 1] the constant may be folded into the address, which is then a neighbour's. Equal
 * constant arrays may share one address.
 */
static bool is_own_element(TypedValue pointer, const Mentions *mentions)
{
    bool has_other = false;
    for (guint i = 0; i < mentions_count(mentions); i++) {
        const Mention *mention = mentions_nth(mentions, i);
        bool is_own = g_strcmp0(mention->variable, pointer.name) == 0;
        if (!is_own && mention->is_array_variable && mention->subtracts)
            return false;
        has_other |= !is_own && mention->is_array_variable;
    }
    return mentions_variable(mentions, pointer.name) ||
           (!has_other && pointer.offset < ABS(pointer.stride));
}

/* Bytes are often a struct that is reached by way of a variable which has been optimised out. */
static bool are_plain_bytes(const Mentions *mentions)
{
    for (guint i = 0; i < mentions_count(mentions); i++)
        if (!mentions_nth(mentions, i)->is_of_member)
            return true;
    return mentions_count(mentions) == 0;
}

/* Whether what is no member may go by the name of its variable. */
static bool is_plain(TypedValue pointer, const Path *path, int64_t size, const Mentions *mentions)
{
    if (!pointer.is_variable && type_has_members(pointer.type))
        return false;
    if (pointer.is_on_stack && pointer.type->kind != TYPE_ARRAY)
        return false;
    if (pointer.is_variable && !pointer.is_on_stack && pointer.stride &&
        !is_own_element(pointer, mentions))
        return false;
    /* Part of a number may as well be read through another pointer to the same place. */
    if (!pointer.is_variable && size < path->leaf->size &&
        !mentions_variable(mentions, pointer.name))
        return false;
    return path->leaf->size > 1 || are_plain_bytes(mentions);
}

/* A cast can tell no more of a stack slot, a constant or a variable that is one number. */
static bool may_be_cast(const Trace *trace, uint32_t index, const Readings *readings)
{
    ValueKind kind = trace_address_kind(trace, index);
    if (readings->count > 0 && readings->pointers[0].is_variable)
        return readings->pointers[0].type->kind == TYPE_ARRAY;
    return kind != VALUE_FRAME && kind != VALUE_STATIC;
}

static Field *describe(const Describer *describer, uint32_t index, int depth);

static Field *describe_path(const Describer *describer, TypedValue pointer, const Path *path,
                            bool is_plain, int depth)
{
    g_autofree Field *origin = !pointer.name && pointer.origin && depth < LONGEST_EXPRESSION
                                   ? describe(describer, pointer.origin - 1, depth + 1)
                                   : NULL;
    Base base = {pointer.name, pointer.name};
    if (origin)
        base = (Base){origin->expression ?: origin->name, origin->name ?: origin->plain_name};
    if (!is_plain)
        base.name = NULL;
    return name_field(describer->namer, pointer, base, path);
}

static Field *describe_cast(const Describer *describer, const Cast *cast)
{
    const char *type = cast->pointer.type->name, *variable = cast->pointer.name;
    g_autofree char *base = type && variable ? g_strdup_printf("((%s *)%s)", type, variable) : NULL;
    return name_field(describer->namer, cast->pointer, (Base){base}, &cast->path);
}

/* The types give a member, but the line may cast the pointer to a struct with another one there. */
static Field *describe_member(const Describer *describer, uint32_t index, const Readings *readings,
                              TypedValue pointer, const Path *path, int depth)
{
    const Body *body = trace_body(describer->trace);
    const Instruction *instruction = body_instruction(body, index);
    g_auto(Mentions) mentions = {0};
    Cast cast;
    if (pointer.name && !pointer.is_variable)
        mentions = mentions_at(describer->catalog, describer->image, instruction->address);
    if (!cast_find_of_variable(readings, access_size(instruction), &mentions, &cast) ||
        is_same_member(path, &cast.path))
        return describe_path(describer, pointer, path, false, depth);
    return cast_may_be_merged(describer->cast_lines, describer->image, body, index, &cast)
               ? NULL
               : describe_cast(describer, &cast);
}

/* For an access that the types alone give no member. `pointer` may be NULL. */
static Field *describe_by_source(const Describer *describer, uint32_t index,
                                 const TypedValue *pointer, const Path *path, int depth)
{
    const Body *body = trace_body(describer->trace);
    const Instruction *instruction = body_instruction(body, index);
    Readings readings;
    Cast cast;
    trace_readings(describer->trace, index, &readings);
    g_auto(Mentions) mentions = {0};
    if (may_be_cast(describer->trace, index, &readings))
        mentions = mentions_at(describer->catalog, describer->image, instruction->address);
    if (cast_find(describer->image, describer->trace, index, &mentions, &cast))
        return cast_may_be_merged(describer->cast_lines, describer->image, body, index, &cast)
                   ? NULL
                   : describe_cast(describer, &cast);
    return pointer
               ? describe_path(describer, *pointer, path,
                               is_plain(*pointer, path, access_size(instruction), &mentions), depth)
               : NULL;
}

static Field *describe(const Describer *describer, uint32_t index, int depth)
{
    const Body *body = trace_body(describer->trace);
    const Instruction *instruction = body_instruction(body, index);
    int64_t size = access_size(instruction);
    Readings readings;
    Path path;
    trace_readings(describer->trace, index, &readings);
    if (!is_about_member(instruction, &readings))
        return NULL;
    const TypedValue *pointer = choose(&readings, size, NULL, &path);
    if (readings.count > 0 && (!pointer || path.is_ambiguous))
        pointer =
            choose(&readings, size, image_source_at(describer->image, instruction->address), &path);
    if (pointer && path_has_member(&path))
        return describe_member(describer, index, &readings, *pointer, &path, depth);
    if (!pointer && reads_switch_table(body, index))
        return g_memdup2(&(Field){.plain_name = SWITCH_TABLE_NAME, .is_in_variable = true},
                         sizeof(Field));
    return describe_by_source(describer, index, pointer, &path, depth);
}

Field *describe_access(const Describer *describer, uint32_t index)
{
    return describe(describer, index, 0);
}
