#include "pack/take_snapshot.h"

#include "fields/fields.h"
#include "image/backing.h"
#include "image/source/paths.h"
#include "image/store.h"

/* Source is kept for the instructions this near to one that has samples or blame. */
enum { SOURCE_CONTEXT = 4 };

#define LIST_START "first"

typedef struct {
    Image *image;
    Snapshot *snapshot;
    const Interest *interest;
    bool with_source;
    GHashTable *noted;         /* the symbols and files that have their facts */
    GHashTable *touched_types; /* the identities that have their layouts */
    GArray *spots;             /* Spot */
    GArray *bytes;             /* the AddressRanges that decoding has read */
    GArray *labels;            /* the Facts of files that need more than their base name */
} Builder;

/* An instruction, or a byte of one, whose line is worth knowing. */
typedef struct {
    uint64_t address;
    uint64_t size;
    bool wants_frames;
    bool wants_source;
} Spot;

static Fact *last_fact(const Builder *builder, FactKind kind)
{
    GArray *facts = builder->snapshot->facts[kind];
    return facts->len ? &g_array_index(facts, Fact, facts->len - 1) : NULL;
}

static bool has_samples(const Builder *builder, uint64_t start, uint64_t last)
{
    const uint64_t *sampled = last_up_to_address(builder->interest->sampled, last);
    return sampled && *sampled >= start;
}

static void note_function(Builder *builder, const Symbol *symbol)
{
    if (!symbol || !g_hash_table_add(builder->noted, (void *)symbol))
        return;
    const Symbol *other = image_other_part(builder->image, symbol);
    /* Only sampled functions have rows, which is what a full name is for. */
    g_autofree char *full_name =
        has_samples(builder, symbol->address, symbol->address + symbol->size - 1)
            ? image_full_name(builder->image, symbol)
            : NULL;
    snapshot_add(builder->snapshot, FACT_FUNCTION,
                 (Fact){symbol->address, symbol->size, symbol->is_unnamed ? NULL : symbol->name,
                        full_name, .number = other ? other->address : 0});
    note_function(builder, other);
}

static void note_variable(Builder *builder, uint64_t address)
{
    const Symbol *variable = image_variable_at(builder->image, address);
    if (variable && g_hash_table_add(builder->noted, (void *)variable))
        snapshot_add(builder->snapshot, FACT_VARIABLE,
                     (Fact){variable->address, variable->size, variable->name});
}

static void note_data(Builder *builder, uint64_t address)
{
    note_variable(builder, address);
    const Fact *last = last_fact(builder, FACT_MEMBER);
    g_autofree char *member =
        last && last->address == address ? NULL : image_variable_member(builder->image, address);
    if (member)
        snapshot_add(builder->snapshot, FACT_MEMBER, (Fact){address, 1, member});
}

static void note_layout(Builder *builder, const TypeLayout *layout)
{
    if (!layout)
        return;
    snapshot_add(builder->snapshot, FACT_TYPE,
                 (Fact){0, layout->size, layout->name, layout->identity});
    for (size_t i = 0; i < layout->member_count; i++) {
        const Member *member = &layout->members[i];
        snapshot_add(builder->snapshot, FACT_TYPE_MEMBER,
                     (Fact){member->offset, member->size, member->name, layout->identity,
                            member->type, layout->size});
    }
    for (size_t i = 0; i < layout->embedded_count; i++) {
        const Holder *inner = &layout->embedded[i];
        snapshot_add(builder->snapshot, FACT_EMBEDDED,
                     (Fact){inner->offset, inner->size, inner->type, layout->identity,
                            .number = layout->size});
    }
}

static void note_field(Builder *builder, const Symbol *symbol, const Instruction *instruction)
{
    const Field *field = image_field_at(builder->image, symbol, instruction);
    if (!field)
        return;
    snapshot_add(builder->snapshot, FACT_FIELD,
                 (Fact){instruction->address, 1, field->name, field->type, field->expression,
                        field->offset});
    if (field->plain_name || field->is_in_variable)
        snapshot_add(
            builder->snapshot, FACT_PLAIN,
            (Fact){instruction->address, 1, field->plain_name, .number = field->is_in_variable});
    for (size_t i = 0; i < field->holder_count; i++) {
        const Holder *holder = &field->holders[i];
        snapshot_add(builder->snapshot, FACT_HOLDER,
                     (Fact){instruction->address, holder->size, NULL, holder->type,
                            i ? NULL : LIST_START, holder->offset});
        if (g_hash_table_add(builder->touched_types, (char *)holder->type))
            note_layout(builder, image_holder_layout(builder->image, holder));
    }
}

static void note_typedef(Builder *builder, const char *name)
{
    g_autofree char *exact = g_strconcat("::", name, NULL);
    g_autoptr(GPtrArray) layouts = g_ptr_array_new();
    image_type_layouts(builder->image, exact, layouts);
    for (guint i = 0; i < layouts->len; i++) {
        const TypeLayout *layout = layouts->pdata[i];
        if (g_hash_table_contains(builder->touched_types, layout->identity) &&
            !g_str_equal(name, layout->name))
            snapshot_add(builder->snapshot, FACT_TYPE,
                         (Fact){0, layout->size, name, layout->identity});
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The other names of the structs that sampled functions touch. */
static void note_types(Builder *builder)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (g_hash_table_size(builder->touched_types) > 0)
        image_type_names(builder->image, names);
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++)
        if (i == 0 || !g_str_equal(names->pdata[i], names->pdata[i - 1]))
            note_typedef(builder, names->pdata[i]);
}

/* What an instruction names, so that it reads the same. */
static void note_references(Builder *builder, const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    if (instruction->target)
        note_function(builder, image_symbol_at(builder->image, instruction->target));
    if (!memory->is_plain || memory->base != NO_REGISTER || !memory->displacement)
        return;
    note_variable(builder, (uint64_t)memory->displacement);
    note_function(builder, image_symbol_at(builder->image, (uint64_t)memory->displacement));
}

static void note_instruction(Builder *builder, const Symbol *symbol, const Function *function,
                             uint32_t index)
{
    const Instruction *instruction = function_instruction(function, index);
    uint32_t first = index - MIN(index, SOURCE_CONTEXT),
             last = MIN(index + SOURCE_CONTEXT, function->count - 1);
    Spot spot = {instruction->address, MAX(instruction->size, 1),
                 .wants_frames = has_samples(builder, instruction->address, instruction->address),
                 .wants_source =
                     builder->with_source && has_samples(builder, function_address(function, first),
                                                         function_address(function, last))};
    g_array_append_val(builder->spots, spot);
    note_field(builder, symbol, instruction);
}

static const uint8_t *noted_bytes_at(void *data, uint64_t address, size_t size)
{
    const Builder *builder = data;
    const CodeSource *code = image_code(builder->image);
    const uint8_t *bytes = code->bytes_at(code->data, address, size);
    if (bytes)
        g_array_append_vals(builder->bytes, &(AddressRange){address, address + size}, 1);
    return bytes;
}

/* The image's bytes, with each read noted. Only that shows which jump tables a pack needs. */
static CodeSource noting_code(Builder *builder)
{
    const CodeSource *code = image_code(builder->image);
    return (CodeSource){code->machine, code->big_endian, noted_bytes_at, builder};
}

static bool note_bytes(Builder *builder, const Symbol *symbol)
{
    if (!image_code(builder->image))
        return false;
    CodeSource code = noting_code(builder);
    g_autoptr(Function) again =
        function_decode(builder->image->store->decoder, &code, symbol->address, symbol->size);
    return again != NULL;
}

static void note_code(Builder *builder, const Symbol *symbol, const Function *function)
{
    note_function(builder, symbol);
    bool has_bytes = note_bytes(builder, symbol);
    bool is_sampled = has_samples(builder, symbol->address, symbol->address + symbol->size - 1);
    for (uint32_t index = 0; index < function->count; index++) {
        const Instruction *instruction = function_instruction(function, index);
        if (!has_bytes)
            snapshot_add(builder->snapshot, FACT_INSTRUCTION,
                         (Fact){instruction->address, 1, .text = instruction->text,
                                .number = instruction->after_gap});
        note_references(builder, instruction);
        if (is_sampled)
            note_instruction(builder, symbol, function, index);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void note_decoded(Builder *builder)
{
    g_autoptr(GList) symbols =
        g_list_sort(g_hash_table_get_keys(builder->image->asked), compare_symbols);
    for (const GList *item = symbols; item; item = item->next) {
        const Function *function = image_function(builder->image, item->data);
        if (function)
            note_code(builder, item->data, function);
    }
}

static void note_return(Builder *builder, uint64_t address)
{
    const Symbol *callee = image_callee_before(builder->image, address);
    note_function(builder, callee);
    if (callee && image_code(builder->image)) {
        CodeSource code = noting_code(builder);
        call_target_before(&code, address);
    }
}

/* Positions whose addresses are as far apart as they are make one fact. */
static void note_positions(Builder *builder, Images *images, ModuleId module)
{
    bool may_extend = false;
    for (guint i = 0; i < builder->interest->positions->len; i++) {
        uint64_t position = g_array_index(builder->interest->positions, uint64_t, i), address;
        Fact *last = may_extend ? last_fact(builder, FACT_POSITIONS) : NULL;
        may_extend = images_address(images, module, position, &address);
        if (!may_extend)
            continue;
        if (last && address - last->number == position - last->address)
            last->size = position - last->address + 1;
        else
            snapshot_add(builder->snapshot, FACT_POSITIONS, (Fact){position, 1, .number = address});
        note_function(builder, image_symbol_at(builder->image, address));
        g_array_append_vals(builder->spots, &(Spot){address, 1, .wants_frames = true}, 1);
    }
}

static void note_file(Builder *builder, const char *path)
{
    if (!path || !g_hash_table_add(builder->noted, (char *)path))
        return;
    const char *label = image_file_label(builder->image, path);
    if (!g_str_equal(label, path_base_name(path)))
        g_array_append_vals(builder->labels, &(Fact){.name = label, .context = path}, 1);
}

static void note_line(Builder *builder, const Spot *spot)
{
    Fact *last = last_fact(builder, FACT_LINE);
    if (last && spot->address - last->address < last->size)
        return;
    SourceLine line = image_line_at(builder->image, spot->address);
    note_file(builder, line.file);
    const char *source = spot->wants_source ? image_source_at(builder->image, spot->address) : NULL;
    if (last && spot->address - last->address == last->size && last->number == line.line &&
        g_strcmp0(last->context, line.file) == 0 && g_strcmp0(last->text, source) == 0)
        last->size += spot->size;
    else if (line.file || line.line || source)
        snapshot_add(builder->snapshot, FACT_LINE,
                     (Fact){spot->address, spot->size, NULL, line.file, source, line.line});
}

static void note_frames(Builder *builder, uint64_t address)
{
    const Fact *last = last_fact(builder, FACT_INLINED);
    if (last && last->address == address)
        return;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    image_inline_frames(builder->image, address, frames);
    for (guint i = 0; i < frames->len; i++) {
        const InlineFrame *frame = &g_array_index(frames, InlineFrame, i);
        note_file(builder, frame->call.file);
        snapshot_add(builder->snapshot, FACT_INLINED,
                     (Fact){address, 1, frame->name, frame->call.file, i ? NULL : LIST_START,
                            frame->call.line});
    }
}

static void note_spots(Builder *builder)
{
    sort_by_address(builder->spots);
    for (guint i = 0; i < builder->spots->len; i++) {
        const Spot *spot = &g_array_index(builder->spots, Spot, i);
        note_line(builder, spot);
        if (spot->wants_frames)
            note_frames(builder, spot->address);
    }
    for (guint i = 0; i < builder->labels->len; i++)
        snapshot_add(builder->snapshot, FACT_LINE, g_array_index(builder->labels, Fact, i));
}

static void copy_bytes(Builder *builder)
{
    const CodeSource *code = image_code(builder->image);
    sort_by_address(builder->bytes);
    uint64_t covered = 0;
    for (guint i = 0; i < builder->bytes->len; i++) {
        AddressRange range = g_array_index(builder->bytes, AddressRange, i);
        uint64_t start = MAX(range.start, covered);
        if (start < range.end)
            snapshot_add_code(builder->snapshot, start,
                              code->bytes_at(code->data, start, range.end - start),
                              range.end - start);
        covered = MAX(covered, range.end);
    }
}

static void note_each(Builder *builder, GArray *addresses, void (*note)(Builder *, uint64_t))
{
    sort_by_address(addresses);
    for (guint i = 0; i < addresses->len; i++)
        note(builder, g_array_index(addresses, uint64_t, i));
}

/* The code alone can name a lock, so sampled addresses are not all the data that was named. */
static void note_named_data(Builder *builder)
{
    g_autoptr(GList) members = g_hash_table_get_keys(builder->image->members);
    for (const GList *item = members; item; item = item->next)
        g_array_append_vals(builder->interest->data, item->data, 1);
    g_autoptr(GList) variables =
        g_list_sort(g_hash_table_get_keys(builder->image->variables), compare_symbols);
    for (const GList *item = variables; item; item = item->next)
        note_variable(builder, ((const Symbol *)item->data)->address);
    note_each(builder, builder->interest->data, note_data);
}

Snapshot *take_snapshot(Images *images, ModuleId module, const Interest *interest, bool with_source)
{
    Image *image = images_get(images, module);
    if (!image->backing)
        return NULL;
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) touched_types = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) spots = g_array_new(FALSE, FALSE, sizeof(Spot));
    g_autoptr(GArray) bytes = g_array_new(FALSE, FALSE, sizeof(AddressRange));
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(Fact));
    Builder builder = {image,         snapshot_new(), interest, with_source, noted,
                       touched_types, spots,          bytes,    labels};
    builder.snapshot->status = image_status(image);
    builder.snapshot->machine = image_machine(image);
    builder.snapshot->big_endian = image->backing->code.big_endian;
    sort_by_address(interest->positions);
    sort_by_address(interest->sampled);

    note_each(&builder, interest->returns, note_return);
    note_named_data(&builder);
    note_decoded(&builder);
    note_types(&builder);
    for (guint i = 0; i < image->arguments->len; i++)
        snapshot_add(builder.snapshot, FACT_ARGUMENT, g_array_index(image->arguments, Fact, i));
    note_positions(&builder, images, module);
    note_spots(&builder);
    copy_bytes(&builder);
    return builder.snapshot;
}
