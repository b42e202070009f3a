#include "fields/fields.h"

#include "fields/naming.h"
#include "fields/stored.h"
#include "fields/trace.h"

/* How many loads an expression goes back through, as in a->b->c->d. */
enum { LONGEST_EXPRESSION = 3 };

/* What is known of one backing. */
typedef struct {
    Catalog *catalog; /* NULL if the answers are stored ones */
    StringPool *strings;
    GHashTable *traces;  /* Symbol to Trace, or to NULL */
    GHashTable *layouts; /* a Type, or a stored one's Fact, to its TypeLayout */
} Fields;

static void fields_free(void *data)
{
    Fields *fields = data;
    g_hash_table_unref(fields->layouts);
    g_hash_table_unref(fields->traces);
    string_pool_free(fields->strings);
    g_clear_pointer(&fields->catalog, catalog_free);
    g_free(fields);
}

/* NULL if the image has neither DWARF nor stored answers. */
static Fields *fields_of(Image *image)
{
    bool has_dwarf = image_debug_info(image);
    if (!has_dwarf && !image_facts(image, FACT_FIELD))
        return NULL;
    if (!image->backing->fields) {
        Fields fields = {
            .catalog = has_dwarf ? catalog_new(image) : NULL,
            .strings = string_pool_new(),
            .traces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)trace_free),
            .layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        };
        image->backing->fields = g_memdup2(&fields, sizeof fields);
        image->backing->free_fields = fields_free;
    }
    return image->backing->fields;
}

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
    return readings->count > 0 && instruction->kind != KIND_STRING &&
           !(instruction->traits & TRAIT_PREFETCH && !readings->pointers[0].offset);
}

static Field *describe(Fields *fields, Image *image, const Trace *trace, uint32_t index, int depth)
{
    const Instruction *instruction = body_instruction(trace_body(trace), index);
    Readings readings;
    Path path;
    trace_readings(trace, index, &readings);
    if (!is_about_member(instruction, &readings))
        return NULL;
    const TypedValue *pointer = choose(&readings, access_size(instruction), NULL, &path);
    if (!pointer || path.is_ambiguous)
        pointer = choose(&readings, access_size(instruction),
                         image_source_at(image, instruction->address), &path);
    if (!pointer)
        return NULL;
    g_autofree Field *origin = !pointer->name && pointer->origin && depth < LONGEST_EXPRESSION
                                   ? describe(fields, image, trace, pointer->origin - 1, depth + 1)
                                   : NULL;
    const char *base = origin ? origin->expression ?: origin->name : pointer->name;
    return name_field(fields->strings, *pointer, base, &path);
}

static const Trace *trace_of(Fields *fields, Image *image, const Symbol *function)
{
    void *trace;
    if (!g_hash_table_lookup_extended(fields->traces, function, NULL, &trace)) {
        trace = trace_new(fields->catalog, image, function);
        g_hash_table_insert(fields->traces, (void *)function, trace);
    }
    return trace;
}

static Field *traced_field(Fields *fields, Image *image, const Symbol *function, uint64_t address)
{
    const Trace *trace = trace_of(fields, image, function);
    if (!trace)
        return NULL;
    uint32_t index = body_index_from(trace_body(trace), address);
    return index < trace_body(trace)->count ? describe(fields, image, trace, index, 0) : NULL;
}

const Field *image_field_at(Image *image, const Symbol *function, const Instruction *instruction)
{
    Fields *fields = instruction_accesses_memory(instruction) ? fields_of(image) : NULL;
    void *field = NULL;
    if (fields && !g_hash_table_lookup_extended(image->fields, instruction, NULL, &field)) {
        field = fields->catalog ? traced_field(fields, image, function, instruction->address)
                                : stored_field(image, instruction->address);
        g_hash_table_insert(image->fields, (void *)instruction, field);
    }
    return field;
}

static char *name_of_reading(const Trace *trace, uint32_t index, int32_t offset, int64_t size,
                             uint32_t *origin)
{
    Readings readings;
    Path path;
    trace_readings(trace, index, &readings);
    if (readings.count != 1 || readings.needs_source)
        return NULL;
    TypedValue pointer = value_add(readings.pointers[0], (TypedValue){.offset = offset});
    path_find(access_through(pointer, size), NULL, &path);
    *origin = path.fit > FIT_DOUBTFUL ? pointer.origin : 0;
    return path.fit > FIT_DOUBTFUL ? name_lock(&path) : NULL;
}

/* A lock that is no member goes by the member that points to it. */
static const char *traced_argument(Fields *fields, Image *image, const Symbol *function,
                                   const Instruction *call, int32_t offset)
{
    const Trace *trace = call->memory.reads ? NULL : trace_of(fields, image, function);
    uint32_t index = trace ? body_index_from(trace_body(trace), call->address) : 0, origin = 0;
    if (!trace || index >= trace_body(trace)->count)
        return NULL;
    g_autofree char *name = name_of_reading(trace, index, offset, 1, &origin);
    if (!name && origin) {
        const Instruction *load = body_instruction(trace_body(trace), origin - 1);
        name = name_of_reading(trace, origin - 1, 0, access_size(load), &origin);
    }
    return string_pool_keep(fields->strings, name);
}

const char *image_lock_argument(Image *image, const Symbol *function, const Instruction *call,
                                int32_t offset)
{
    Fields *fields = image_debug_info(image) ? fields_of(image) : NULL;
    Fact fact = {call->address, 1, .number = (uint32_t)offset};
    fact.name = fields ? traced_argument(fields, image, function, call, offset)
                       : stored_argument(image, call->address, offset);
    if (fact.name)
        g_array_append_val(image->arguments, fact);
    return fact.name;
}

const TypeLayout *image_type_layout(Image *image, const char *name)
{
    Fields *fields = fields_of(image);
    if (!fields)
        return NULL;
    void *type = fields->catalog ? (void *)catalog_type_named(fields->catalog, name)
                                 : (void *)stored_type(image, name);
    if (type && !g_hash_table_contains(fields->layouts, type))
        g_hash_table_insert(fields->layouts, type,
                            fields->catalog ? name_members(fields->strings, type)
                                            : stored_layout(image, type));
    return g_hash_table_lookup(fields->layouts, type);
}

void image_type_names(Image *image, GPtrArray *names)
{
    Fields *fields = fields_of(image);
    if (fields && fields->catalog)
        catalog_type_names(fields->catalog, names);
    else if (fields)
        stored_type_names(image, names);
}

char *image_variable_member(Image *image, uint64_t address)
{
    Fields *fields = fields_of(image);
    if (!fields || !fields->catalog)
        return fields ? stored_variable_member(image, address) : NULL;
    Global global;
    Path path;
    if (!catalog_variable_at(fields->catalog, image, NULL, address, &global))
        return NULL;
    TypedAccess access = {global.type, (int64_t)(address - global.address), .size = 1,
                          .is_single = true};
    path_find(access, NULL, &path);
    return path.fit == FIT_NONE ? NULL : name_element(global.name, &path);
}
