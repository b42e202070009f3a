#include "compare/code.h"

#include <string.h>

/* The other function that an instruction goes to, or NULL. */
static const Symbol *callee_of(const FunctionPart *part, const Instruction *instruction)
{
    bool stays_within = instruction->target - part->symbol->address < part->symbol->size;
    return instruction->target && !stays_within ? image_symbol_at(part->image, instruction->target)
                                                : NULL;
}

static bool calls_unnamed_code(const GArray *parts)
{
    const FunctionPart *part = &g_array_index(parts, FunctionPart, 0);
    const Function *function = image_function(part->image, part->symbol);
    for (uint32_t i = 0; function && i < function->count; i++) {
        const Symbol *callee = callee_of(part, function_instruction(function, i));
        if (callee && callee->is_unnamed)
            return true;
    }
    return false;
}

static bool is_padding(const Instruction *instruction)
{
    return instruction->traits & TRAIT_PADDING;
}

/* An instruction's shape, with the matched name of any function that it goes to. */
static StringId shape_of(const Inputs *inputs, const Function *function,
                         const Instruction *instruction, const Symbol *callee)
{
    g_autofree char *shape = instruction_shape(function->machine, instruction);
    g_autofree char *named =
        callee && !callee->is_unnamed
            ? g_strconcat(shape, " ", naming_plain_function(inputs->naming, callee->name), NULL)
            : NULL;
    return string_pool_id(inputs->experiment->strings, named ?: shape);
}

static void add_part(const Inputs *inputs, Body *body, const FunctionPart *part, bool with_names)
{
    const Function *function = image_function(part->image, part->symbol);
    if (!function || !function->count) {
        body->has_gaps = true;
        return;
    }
    g_autofree uint32_t *numbers = g_new(uint32_t, function->count);
    for (uint32_t i = 0, number = 1; i < function->count; i++) {
        numbers[i] = number;
        number += !is_padding(function_instruction(function, i));
    }
    for (uint32_t i = 0; i < function->count; i++) {
        const Instruction *instruction = function_instruction(function, i);
        body->has_gaps |= instruction->after_gap;
        /* Padding at the very start has no step before it to count with. */
        if (!is_padding(instruction) || i == 0) {
            const Instruction *to =
                instruction->target ? function_instruction_at(function, instruction->target) : NULL;
            Step step = {part->image, instruction, to ? numbers[to->index] : 0};
            StringId shape = shape_of(inputs, function, instruction,
                                      with_names ? callee_of(part, instruction) : NULL);
            g_array_append_val(body->steps, step);
            g_array_append_val(body->shapes, shape);
        }
        g_hash_table_insert(body->by_address, (uint64_t *)&instruction->address,
                            GUINT_TO_POINTER(body->steps->len));
    }
}

static Body body_of(const Inputs *inputs, const GArray *parts, bool with_names)
{
    Body body = {g_array_new(FALSE, FALSE, sizeof(Step)),
                 g_array_new(FALSE, FALSE, sizeof(StringId)),
                 g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (size_t i = 0; parts && i < (with_names ? parts->len : 1); i++)
        add_part(inputs, &body, &g_array_index(parts, FunctionPart, i), with_names);
    return body;
}

Bodies bodies_of(const Inputs *inputs, const GArray *base, const GArray *other)
{
    /* If only one was stripped, its callees and its cold part cannot be told by name. */
    bool with_names = !base || !other || calls_unnamed_code(base) == calls_unnamed_code(other);
    return (Bodies){{body_of(inputs, base, with_names), body_of(inputs, other, with_names)}};
}

void bodies_clear(Bodies *bodies)
{
    for (Body *body = bodies->sides; body < bodies->sides + 2; body++) {
        g_array_unref(body->steps);
        g_array_unref(body->shapes);
        g_hash_table_unref(body->by_address);
    }
}

/* The variable that a step accesses at a fixed address, or NULL. */
static const Symbol *variable_of(const Step *step)
{
    const MemoryOperand *memory = &step->instruction->memory;
    bool is_fixed = instruction_accesses_memory(step->instruction) && memory->is_plain &&
                    memory->base == NO_REGISTER && memory->index == NO_REGISTER;
    return is_fixed ? image_variable_at(step->image, (uint64_t)memory->displacement) : NULL;
}

/* Compilers number local variables after a dot. */
static bool use_same_variable(const Step *a, const Step *b)
{
    const Symbol *old = variable_of(a), *new = variable_of(b);
    if (!old || !new)
        return true;
    size_t length = strcspn(old->name, ".@");
    return length == strcspn(new->name, ".@") && strncmp(old->name, new->name, length) == 0 &&
           a->instruction->memory.displacement - old->address ==
               b->instruction->memory.displacement - new->address;
}

static size_t skip_padding(const Body *body, size_t at)
{
    while (at < body->steps->len && is_padding(g_array_index(body->steps, Step, at).instruction))
        at++;
    return at;
}

static bool are_alike(const Body *base, const Body *other)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        i = skip_padding(base, i);
        j = skip_padding(other, j);
        if (i == base->steps->len || j == other->steps->len)
            return i == base->steps->len && j == other->steps->len;
        const Step *a = &g_array_index(base->steps, Step, i);
        const Step *b = &g_array_index(other->steps, Step, j);
        if (g_array_index(base->shapes, StringId, i) != g_array_index(other->shapes, StringId, j) ||
            a->target != b->target || !use_same_variable(a, b))
            return false;
    }
}

static CodeChange compare_code(const Inputs *inputs, const GArray *base, const GArray *other)
{
    g_auto(Bodies) bodies = bodies_of(inputs, base, other);
    if (bodies.sides[0].has_gaps || bodies.sides[1].has_gaps)
        return CODE_UNKNOWN;
    if (!are_alike(&bodies.sides[0], &bodies.sides[1]))
        return CODE_CHANGED;
    const Symbol *old = g_array_index(base, FunctionPart, 0).symbol;
    const Symbol *new = g_array_index(other, FunctionPart, 0).symbol;
    return old->address == new->address ? CODE_SAME : CODE_MOVED;
}

static const char *build_id_of(const Builds *builds, size_t variant, const char *image)
{
    const Digest *digest = builds->inputs->firsts[variant].digest;
    const ImageUse *use = digest ? image_matched_as(builds, digest, image) : NULL;
    return use && use->has_build_id ? use->build : NULL;
}

CodeChange code_change(const Builds *builds, const Row *row, size_t variant)
{
    const char *function = row->subject.function;
    if (!function || row->subject.spans_images)
        return CODE_UNKNOWN;
    const char *build = build_id_of(builds, 0, row->subject.image);
    if (g_hash_table_contains(builds->fixed_images, row->subject.image) ||
        (build && build == build_id_of(builds, variant, row->subject.image)))
        return CODE_SAME;
    /* No kernel's code is at hand, and indexing its symbols to find that out takes long. */
    if (*row->subject.image == '[' && !build)
        return CODE_UNKNOWN;
    const GArray *base = build_parts(builds, 0, row->subject.image, function);
    const GArray *other = base ? build_parts(builds, variant, row->subject.image, function) : NULL;
    if (!other)
        return CODE_UNKNOWN;
    void *known;
    if (!g_hash_table_lookup_extended(builds->code_changes, other, NULL, &known)) {
        known = GUINT_TO_POINTER(compare_code(builds->inputs, base, other));
        g_hash_table_insert(builds->code_changes, (GArray *)other, known);
    }
    return GPOINTER_TO_UINT(known);
}
