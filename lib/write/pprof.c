/* pprof's format: a gzipped protocol buffer. */
#include "base/error.h"
#include "base/text.h"
#include "write/pprof.pb-c.h"
#include "write/write.h"

#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    const CallTree *tree;
    Pprof__Profile profile;
    StringPool *strings;
    GPtrArray *memory;  /* every part of the message */
    Interner mappings;  /* by path and build id */
    Interner functions; /* by name and file */
    size_t *first_type; /* for each event, where its values start in a sample */
} Builder;

static void *allocate(Builder *builder, size_t count, size_t size)
{
    void *block = g_malloc0_n(count, size);
    g_ptr_array_add(builder->memory, block);
    return block;
}

/* Makes room in a repeated field, and adds a message to one. */
#define RESERVE(builder, field, count) ((field) = allocate(builder, count, sizeof *(field)))
#define APPEND(builder, message, field, initialise)                                                \
    ({                                                                                             \
        __auto_type slot = &(message)->field[(message)->n_##field++];                              \
        (initialise)(RESERVE(builder, *slot, 1));                                                  \
        *slot;                                                                                     \
    })

static StringId add_string(Builder *builder, const char *text)
{
    g_autofree char *printable = text_printable(text);
    return string_pool_id(builder->strings, printable);
}

static StringId add_tree_string(Builder *builder, StringId id)
{
    return add_string(builder, tree_text(builder->tree, id));
}

static Pprof__ValueType *add_sample_type(Builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType *type =
        APPEND(builder, &builder->profile, sample_types, pprof__value_type__init);
    type->type = add_string(builder, name);
    type->unit = add_string(builder, unit);
    return type;
}

/* Returns the type of the event's period. A lone clock gets the names that Go's profiles have. */
static Pprof__ValueType *add_event(Builder *builder, const Event *event)
{
    bool is_alone = tree_has_one_event(builder->tree);
    const char *name = *event->name ? event->name : "events";
    if (event->shares_only)
        return add_sample_type(builder, name, "micropercent");
    g_autofree char *samples = g_strconcat(name, "_samples", NULL);
    add_sample_type(builder, is_alone ? "samples" : samples, "count");
    if (event_is_of_spells(event))
        return add_sample_type(builder, name, "nanoseconds");
    if (event->in_nanoseconds)
        return add_sample_type(builder, is_alone ? "cpu" : name, "nanoseconds");
    return add_sample_type(builder, name, "count");
}

static void add_events(Builder *builder)
{
    const CallTree *tree = builder->tree;
    Pprof__Profile *profile = &builder->profile;
    RESERVE(builder, profile->sample_types, 2 * tree->events->len + 1);
    RESERVE(builder, builder->first_type, tree->events->len);
    if (tree->leaves->len == 0)
        add_sample_type(builder, "samples", "count");
    for (EventId id = 0; id < tree->events->len; id++) {
        const TreeEvent *event = tree_event(tree, id);
        builder->first_type[id] = profile->n_sample_types;
        Pprof__ValueType *type = event->has_leaves ? add_event(builder, &event->event) : NULL;
        if (!type || profile->period_type)
            continue;
        Amount total = event->total;
        profile->period_type = type;
        profile->period = total.samples ? (int64_t)(total.period / total.samples) : 0;
        profile->default_sample_type = type->type;
        profile->duration_nanos = (int64_t)tree->duration;
    }
}

/* Mappings start at zero, since addresses are link-time. They leave nothing to be looked up. */
static Pprof__Mapping *mapping_of(Builder *builder, const TreeFrame *frame)
{
    StringId key[] = {add_tree_string(builder, frame->path),
                      add_tree_string(builder, frame->build_id)};
    uint32_t index = interner_add(&builder->mappings, key, sizeof key);
    if (index < builder->profile.n_mappings)
        return builder->profile.mappings[index];
    Pprof__Mapping *mapping = APPEND(builder, &builder->profile, mappings, pprof__mapping__init);
    mapping->id = index + 1;
    mapping->filename = key[0];
    mapping->build_id = key[1];
    mapping->has_functions = mapping->has_filenames = true;
    mapping->has_line_numbers = mapping->has_inline_frames = true;
    return mapping;
}

static uint64_t function_of(Builder *builder, const TreeFrame *frame)
{
    StringId key[] = {add_tree_string(builder, frame->name), add_tree_string(builder, frame->file)};
    uint32_t index = interner_add(&builder->functions, key, sizeof key);
    if (index == builder->profile.n_functions) {
        Pprof__Function *function =
            APPEND(builder, &builder->profile, functions, pprof__function__init);
        function->id = index + 1;
        function->name = key[0];
        function->filename = key[1];
    }
    return index + 1;
}

/* A location has a line for its frame, and for each that this was inlined into. */
static Pprof__Location *add_location(Builder *builder, uint32_t id)
{
    const TreeFrame *frame = tree_frame(builder->tree, id);
    Pprof__Mapping *mapping = mapping_of(builder, frame);
    Pprof__Location *location =
        APPEND(builder, &builder->profile, locations, pprof__location__init);
    location->id = id + 1;
    location->mapping_id = mapping->id;
    location->address = frame->address;
    mapping->memory_limit = MAX(mapping->memory_limit, location->address + 1);
    size_t count = frame->inlined_depth + 1;
    RESERVE(builder, location->lines, count);
    for (; location->n_lines < count; frame = tree_frame(builder->tree, frame->inlined_into)) {
        Pprof__Line *line = APPEND(builder, location, lines, pprof__line__init);
        line->function_id = function_of(builder, frame);
        line->line = frame->line;
    }
    return location;
}

/* The main program is taken to be the one with the most locations. */
static void add_locations(Builder *builder)
{
    Pprof__Profile *profile = &builder->profile;
    size_t count = builder->tree->frames.count, program = 0;
    RESERVE(builder, profile->locations, count);
    RESERVE(builder, profile->functions, count);
    RESERVE(builder, profile->mappings, count);
    g_autofree size_t *votes = g_new0(size_t, count);
    for (size_t frame = 0; frame < count; frame++) {
        size_t mapping = add_location(builder, frame)->mapping_id - 1;
        votes[mapping] += tree_frame(builder->tree, frame)->kind == FRAME_IN_PROGRAM;
        program = votes[mapping] > votes[program] ? mapping : program;
    }
    if (program > 0) {
        Pprof__Mapping *first = profile->mappings[0];
        profile->mappings[0] = profile->mappings[program];
        profile->mappings[program] = first;
    }
}

static void add_labels(Builder *builder, Pprof__Sample *sample, const TreeLeaf *leaf)
{
    RESERVE(builder, sample->labels, builder->tree->key_count);
    for (size_t i = 0; i < builder->tree->key_count; i++) {
        if (!leaf->values[i])
            continue;
        Pprof__Label *label = APPEND(builder, sample, labels, pprof__label__init);
        label->key = add_string(builder, builder->tree->keys[i]->name);
        label->value = add_tree_string(builder, leaf->values[i]);
    }
}

/* The first of a call's callers that is at another address. */
static uint32_t next_location(const CallTree *tree, uint32_t call)
{
    for (uint32_t steps = tree_frame(tree, tree_call(tree, call)->frame)->inlined_depth + 1;
         steps > 0; steps--)
        call = tree_call(tree, call)->caller;
    return call;
}

static void add_sample(Builder *builder, const TreeLeaf *leaf)
{
    const CallTree *tree = builder->tree;
    Pprof__Sample *sample = APPEND(builder, &builder->profile, samples, pprof__sample__init);
    size_t depth = 0;
    for (uint32_t call = leaf->call; call != TREE_NONE; call = next_location(tree, call))
        depth++;
    RESERVE(builder, sample->location_ids, depth);
    for (uint32_t call = leaf->call; call != TREE_NONE; call = next_location(tree, call))
        sample->location_ids[sample->n_location_ids++] = tree_call(tree, call)->frame + 1;
    sample->n_values = builder->profile.n_sample_types;
    int64_t *value =
        RESERVE(builder, sample->values, sample->n_values) + builder->first_type[leaf->event];
    if (!tree_event(tree, leaf->event)->event.shares_only)
        *value++ = (int64_t)MIN(leaf->amount.samples, INT64_MAX);
    *value = (int64_t)MIN(leaf->amount.period, INT64_MAX);
    add_labels(builder, sample, leaf);
}

static void build(Builder *builder, const GPtrArray *summary)
{
    const CallTree *tree = builder->tree;
    Pprof__Profile *profile = &builder->profile;
    add_events(builder);
    add_locations(builder);
    RESERVE(builder, profile->samples, tree->leaves->len);
    for (guint i = 0; i < tree->leaves->len; i++)
        add_sample(builder, tree_leaf(tree, i));
    RESERVE(builder, profile->comments, summary->len + 1);
    for (guint i = 0; i < summary->len; i++)
        profile->comments[profile->n_comments++] = add_string(builder, summary->pdata[i]);
    profile->comments[profile->n_comments++] = add_string(
        builder, tree->is_blamed ? "Samples are on the instructions that they waited for."
                                 : "Samples are where they fell.");
    profile->n_strings = string_pool_count(builder->strings);
    RESERVE(builder, profile->strings, profile->n_strings);
    for (StringId id = 0; id < profile->n_strings; id++)
        profile->strings[id] = (char *)string_pool_text(builder->strings, id);
}

static bool write_gzipped(const uint8_t *bytes, size_t size, FILE *stream, GError **error)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    if (size > INT32_MAX)
        return failure(error, "the profile is too large for pprof's format; use a filter");
    z_stream gzip = {.next_in = bytes, .avail_in = size};
    int status = deflateInit2(&gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        uint8_t block[1 << 15];
        gzip.next_out = block;
        gzip.avail_out = sizeof block;
        status = deflate(&gzip, Z_FINISH);
        fwrite(block, 1, sizeof block - gzip.avail_out, stream);
    }
    deflateEnd(&gzip);
    return status == Z_STREAM_END || failure(error, "cannot compress: %s", zError(status));
}

static bool write_pprof(const Result *result, G_GNUC_UNUSED const Style *style, FILE *stream,
                        GError **error)
{
    g_autoptr(StringPool) strings = string_pool_new();
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    Builder builder = {result->call_tree, PPROF__PROFILE__INIT, strings, memory};
    interner_init(&builder.mappings, 2 * sizeof(StringId), 2 * sizeof(StringId));
    interner_init(&builder.functions, 2 * sizeof(StringId), 2 * sizeof(StringId));
    build(&builder, result->summary);
    interner_clear(&builder.functions);
    interner_clear(&builder.mappings);
    g_autofree uint8_t *packed = g_malloc(pprof__profile__get_packed_size(&builder.profile));
    return write_gzipped(packed, pprof__profile__pack(&builder.profile, packed), stream, error);
}

const OutputFormat pprof_output = {"pprof", WANT_STACKS | WANT_LINES, write_pprof,
                                   .is_stacks = true, .is_binary = true};
