#include "fields/fields.h"

#include "fields/describe.h"
#include "fields/stored.h"

/* What is known of one backing. */
typedef struct {
    Catalog *catalog; /* NULL if the answers are stored ones */
    CastLines *cast_lines;
    Namer namer;
    GHashTable *traces;  /* Symbol to Trace, or to NULL */
    GHashTable *layouts; /* a Type, or a stored one's Fact, to its TypeLayout */
} Fields;

static void fields_free(void *data)
{
    Fields *fields = data;
    g_hash_table_unref(fields->layouts);
    g_hash_table_unref(fields->traces);
    g_hash_table_unref(fields->namer.holders);
    string_pool_free(fields->namer.strings);
    cast_lines_free(fields->cast_lines);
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
            .namer = {string_pool_new(), g_hash_table_new(g_str_hash, g_str_equal)},
            .traces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)trace_free),
            .layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        };
        fields.cast_lines = cast_lines_new(fields.catalog);
        image->backing->fields = g_memdup2(&fields, sizeof fields);
        image->backing->free_fields = fields_free;
    }
    return image->backing->fields;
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
    Describer describer = {&fields->namer, fields->catalog, fields->cast_lines, image, trace};
    return index < trace_body(trace)->count ? describe_access(&describer, index) : NULL;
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
    return string_pool_keep(fields->namer.strings, name);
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

/* Of a Type, or of a stored one's Fact. */
static const TypeLayout *layout_of(Fields *fields, Image *image, void *type)
{
    if (type && !g_hash_table_contains(fields->layouts, type))
        g_hash_table_insert(fields->layouts, type,
                            fields->catalog ? name_members(fields->namer.strings, type)
                                            : stored_layout(image, fields->namer.strings, type));
    return g_hash_table_lookup(fields->layouts, type);
}

static GPtrArray *types_named(Catalog *catalog, const char *name)
{
    g_autoptr(GPtrArray) found = type_names_find(catalog_type_names(catalog, NULL), name);
    GPtrArray *types = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        Type *type = type_from(catalog_types(catalog), &((NamedType *)found->pdata[i])->die);
        if (type_has_members(type))
            g_ptr_array_add(types, type);
    }
    return types;
}

void image_type_layouts(Image *image, const char *name, GPtrArray *layouts)
{
    Fields *fields = fields_of(image);
    if (!fields)
        return;
    g_autoptr(GPtrArray) types =
        fields->catalog ? types_named(fields->catalog, name) : stored_types(image, name);
    for (guint i = 0; i < types->len; i++)
        g_ptr_array_add(layouts, (void *)layout_of(fields, image, types->pdata[i]));
}

const TypeLayout *image_holder_layout(Image *image, const Holder *holder)
{
    Fields *fields = fields_of(image);
    return layout_of(fields, image,
                     fields->catalog ? g_hash_table_lookup(fields->namer.holders, holder->type)
                                     : (void *)stored_holder(image, holder));
}

void image_type_names(Image *image, GPtrArray *names)
{
    Fields *fields = fields_of(image);
    if (fields && fields->catalog)
        type_names_list(catalog_type_names(fields->catalog, NULL), names);
    else if (fields)
        stored_type_names(image, names);
}

char *image_variable_member(Image *image, uint64_t address)
{
    g_hash_table_add(image->members, g_memdup2(&address, sizeof address));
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
