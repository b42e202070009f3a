/* Finding a row's function in each build, and telling whether its code changed or only moved. */
#include "compare/comparison.h"

#include <string.h>

static int compare_parts(const void *left, const void *right)
{
    const Symbol *a = ((const FunctionPart *)left)->symbol;
    const Symbol *b = ((const FunctionPart *)right)->symbol;
    int order = (strstr(a->name, ".cold") != NULL) - (strstr(b->name, ".cold") != NULL);
    return order ? order : strcmp(a->name, b->name);
}

static void index_image(const Comparison *comparison, Image *image, GHashTable *functions)
{
    const Symbol *symbol;
    for (size_t i = 0; (symbol = image_nth_symbol(image, i)); i++) {
        char *name = (char *)naming_function(comparison->naming, symbol->name);
        GArray *parts = g_hash_table_lookup(functions, name);
        if (!parts)
            g_hash_table_insert(functions, name,
                                parts = g_array_new(FALSE, FALSE, sizeof(FunctionPart)));
        g_array_append_vals(parts, &(FunctionPart){image, symbol}, 1);
    }
}

static GHashTable *functions_of(const Comparison *comparison, size_t variant, const char *image)
{
    Build *build = &comparison->builds[variant];
    if (!build->functions)
        build->functions =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    GHashTable *functions = g_hash_table_lookup(build->functions, image);
    if (functions)
        return functions;
    functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_hash_table_insert(build->functions, (char *)image, functions);
    const Profile *profile = build->analysis->profile;
    for (ModuleId id = 0; id < profile->modules->len && !g_hash_table_size(functions); id++) {
        const char *name = string_pool_keep(comparison->strings, profile_module(profile, id)->name);
        if (matched_image(comparison, variant, name) == image)
            index_image(comparison, images_get(build->analysis->images, id), functions);
    }
    return functions;
}

const GArray *build_parts(const Comparison *comparison, size_t variant, const char *image,
                          const char *function)
{
    if (!comparison->builds[variant].analysis)
        return NULL;
    GArray *parts = g_hash_table_lookup(functions_of(comparison, variant, image), function);
    if (parts)
        g_array_sort(parts, compare_parts);
    return parts;
}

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
        const Symbol *callee = callee_of(part, &function->instructions[i]);
        if (callee && callee->is_unnamed)
            return true;
    }
    return false;
}

bool are_named_alike(const GArray *base, const GArray *other)
{
    return !base || !other || calls_unnamed_code(base) == calls_unnamed_code(other);
}

char *matched_shape(const Comparison *comparison, const FunctionPart *part,
                    const Instruction *instruction, bool with_names)
{
    char *shape =
        instruction_shape(image_function(part->image, part->symbol)->machine, instruction);
    const Symbol *callee = with_names ? callee_of(part, instruction) : NULL;
    if (!callee || callee->is_unnamed)
        return shape;
    g_autofree char *plain = shape;
    return g_strconcat(plain, " ", naming_plain_function(comparison->naming, callee->name), NULL);
}

/*
 * Adds the shapes of a function's instructions to a checksum. Padding changes with the address, so
 * it is left out, and a branch within the function goes to an instruction's number without it.
 */
static bool add_function(const Comparison *comparison, const FunctionPart *part, bool with_names,
                         GChecksum *checksum)
{
    const Function *function = image_function(part->image, part->symbol);
    if (!function || !function->count)
        return false;
    g_autofree uint32_t *numbers = g_new(uint32_t, function->count);
    for (uint32_t i = 0, number = 0; i < function->count; i++) {
        /* A listing shows only a part, which says nothing of the rest. */
        if (function->instructions[i].after_gap)
            return false;
        numbers[i] = number;
        number += !is_padding(&function->instructions[i]);
    }
    for (uint32_t i = 0; i < function->count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (is_padding(instruction))
            continue;
        g_autofree char *shape = matched_shape(comparison, part, instruction, with_names);
        g_checksum_update(checksum, (const guchar *)shape, (gssize)strlen(shape) + 1);
        const Instruction *target =
            instruction->target ? function_instruction_at(function, instruction->target) : NULL;
        if (target)
            g_checksum_update(checksum, (const guchar *)&numbers[target - function->instructions],
                              sizeof *numbers);
    }
    return true;
}

/* NULL if some of the code cannot be had. */
static const char *fingerprint(const Comparison *comparison, const GArray *parts, bool with_names)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t i = 0; i < (with_names ? parts->len : 1); i++)
        if (!add_function(comparison, &g_array_index(parts, FunctionPart, i), with_names, checksum))
            return NULL;
    return string_pool_keep(comparison->strings, g_checksum_get_string(checksum));
}

/* The variable that an instruction accesses at a fixed address, or NULL. */
static const Symbol *variable_of(const FunctionPart *part, const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    bool is_fixed = instruction_accesses_memory(instruction) && memory->is_plain &&
                    memory->base == NO_REGISTER && memory->index == NO_REGISTER;
    return is_fixed ? image_variable_at(part->image, (uint64_t)memory->displacement) : NULL;
}

/* Of two functions with the same shapes. Compilers number local variables after a dot. */
static bool use_same_variables(const FunctionPart *base, const FunctionPart *other)
{
    const Function *left = image_function(base->image, base->symbol);
    const Function *right = image_function(other->image, other->symbol);
    for (uint32_t i = 0, j = 0; i < left->count && j < right->count;) {
        const Instruction *a = &left->instructions[i], *b = &right->instructions[j];
        i += is_padding(a) || !is_padding(b);
        j += is_padding(b) || !is_padding(a);
        const Symbol *old = variable_of(base, a), *new = variable_of(other, b);
        if (!old || !new)
            continue;
        size_t length = strcspn(old->name, ".@");
        if (length != strcspn(new->name, ".@") || strncmp(old->name, new->name, length) != 0 ||
            a->memory.displacement - old->address != b->memory.displacement - new->address)
            return false;
    }
    return true;
}

static CodeChange compare_code(const Comparison *comparison, const GArray *base,
                               const GArray *other)
{
    bool with_names = are_named_alike(base, other);
    const char *before = fingerprint(comparison, base, with_names);
    const char *after = fingerprint(comparison, other, with_names);
    if (!before || !after)
        return CODE_UNKNOWN;
    const FunctionPart *old = &g_array_index(base, FunctionPart, 0);
    const FunctionPart *new = &g_array_index(other, FunctionPart, 0);
    if (before != after || !use_same_variables(old, new))
        return CODE_CHANGED;
    return old->symbol->address == new->symbol->address ? CODE_SAME : CODE_MOVED;
}

static const char *build_of(const Comparison *comparison, size_t variant, const char *image)
{
    const Build *build = &comparison->builds[variant];
    bool is_program = build->program && image == comparison->builds[0].program;
    const ImageUse *use =
        build->digest ? digest_image(build->digest, is_program ? build->program : image) : NULL;
    return use && use->has_build_id ? use->build : NULL;
}

static const char *row_function(const Comparison *comparison, const Row *row)
{
    for (size_t key = 0; key < comparison->key_count && row->values[key]; key++) {
        const char *value = row->values[key], *offset = g_strrstr(value, "+0x");
        if (g_str_equal(comparison->keys[key].name, "symbol"))
            return *value ? value : NULL;
        if (g_str_equal(comparison->keys[key].name, "stall") && offset)
            return string_pool_printf(comparison->strings, "%.*s", (int)(offset - value), value);
    }
    return NULL;
}

CodeChange row_code_change(const Comparison *comparison, const Row *row, size_t variant)
{
    const char *function = row_function(comparison, row);
    if (!function || row->spans_images)
        return CODE_UNKNOWN;
    const char *build = build_of(comparison, 0, row->image);
    if (g_hash_table_contains(comparison->fixed_images, row->image) ||
        (build && build == build_of(comparison, variant, row->image)))
        return CODE_SAME;
    /* No kernel's code is at hand, and indexing its symbols to find that out takes long. */
    if (*row->image == '[' && !build)
        return CODE_UNKNOWN;
    const GArray *base = build_parts(comparison, 0, row->image, function);
    const GArray *other = base ? build_parts(comparison, variant, row->image, function) : NULL;
    if (!other)
        return CODE_UNKNOWN;
    void *known;
    if (!g_hash_table_lookup_extended(comparison->code_changes, other, NULL, &known)) {
        known = GUINT_TO_POINTER(compare_code(comparison, base, other));
        g_hash_table_insert(comparison->code_changes, (GArray *)other, known);
    }
    return GPOINTER_TO_UINT(known);
}
