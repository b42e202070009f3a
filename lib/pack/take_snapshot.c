#include "pack/take_snapshot.h"

#include "fields/fields.h"
#include "image/backing.h"
#include "image/source/paths.h"
#include "image/store.h"

/* Source is kept for the instructions this near to one that has samples or blame. */
enum { SOURCE_REACH = 4 };

#define LIST_START "first"

typedef struct {
    Image *image;
    Snapshot *snapshot;
    const Interest *interest;
    bool with_source;
    GHashTable *noted;         /* the symbols, types and files that have their facts */
    GHashTable *touched_types; /* by name */
    GArray *spots;             /* Spot */
    GArray *bytes;             /* the Ranges that decoding has read */
    GArray *labels;            /* the Facts of files that need more than their base name */
} Taker;

/* An instruction, or a byte of one, whose line is worth knowing. */
typedef struct {
    uint64_t address;
    uint64_t size;
    bool wants_frames;
    bool wants_source;
} Spot;

static Fact *last_fact(const Taker *taker, FactKind kind)
{
    GArray *facts = taker->snapshot->facts[kind];
    return facts->len ? &g_array_index(facts, Fact, facts->len - 1) : NULL;
}

static bool has_samples(const Taker *taker, uint64_t start, uint64_t last)
{
    const uint64_t *sampled = last_up_to_address(taker->interest->sampled, last);
    return sampled && *sampled >= start;
}

static void note_function(Taker *taker, const Symbol *symbol)
{
    if (!symbol || !g_hash_table_add(taker->noted, (void *)symbol))
        return;
    const Symbol *other = image_other_part(taker->image, symbol);
    /* Only sampled functions have rows, which is what a full name is for. */
    g_autofree char *full_name =
        has_samples(taker, symbol->address, symbol->address + symbol->size - 1)
            ? image_full_name(taker->image, symbol)
            : NULL;
    snapshot_add(taker->snapshot, FACT_FUNCTION,
                 (Fact){symbol->address, symbol->size, symbol->is_unnamed ? NULL : symbol->name,
                        full_name, .number = other ? other->address : 0});
    note_function(taker, other);
}

static void note_variable(Taker *taker, uint64_t address)
{
    const Symbol *variable = image_variable_at(taker->image, address);
    if (variable && g_hash_table_add(taker->noted, (void *)variable))
        snapshot_add(taker->snapshot, FACT_VARIABLE,
                     (Fact){variable->address, variable->size, variable->name});
}

static void note_data(Taker *taker, uint64_t address)
{
    note_variable(taker, address);
    const Fact *last = last_fact(taker, FACT_MEMBER);
    g_autofree char *member =
        last && last->address == address ? NULL : image_variable_member(taker->image, address);
    if (member)
        snapshot_add(taker->snapshot, FACT_MEMBER, (Fact){address, 1, member});
}

static void note_field(Taker *taker, const Symbol *symbol, const Instruction *instruction)
{
    const Field *field = image_field_at(taker->image, symbol, instruction);
    if (!field)
        return;
    snapshot_add(taker->snapshot, FACT_FIELD,
                 (Fact){instruction->address, 1, field->name, field->type, field->expression,
                        field->offset});
    for (size_t i = 0; i < field->holder_count; i++) {
        const Holder *holder = &field->holders[i];
        snapshot_add(taker->snapshot, FACT_HOLDER,
                     (Fact){instruction->address, holder->size, NULL, holder->type,
                            i ? NULL : LIST_START, holder->offset});
        g_hash_table_add(taker->touched_types, (char *)holder->type);
    }
}

static void note_type(Taker *taker, const char *name)
{
    const TypeLayout *layout = image_type_layout(taker->image, name);
    if (!layout || !g_hash_table_contains(taker->touched_types, layout->name))
        return;
    snapshot_add(taker->snapshot, FACT_TYPE, (Fact){0, layout->size, name, layout->name});
    if (!g_hash_table_add(taker->noted, (void *)layout))
        return;
    for (size_t i = 0; i < layout->member_count; i++) {
        const Member *member = &layout->members[i];
        snapshot_add(taker->snapshot, FACT_TYPE_MEMBER,
                     (Fact){member->offset, member->size, member->name, layout->name, member->type,
                            layout->size});
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The structs that sampled functions touch, under each name that they go by. */
static void note_types(Taker *taker)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (g_hash_table_size(taker->touched_types) > 0)
        image_type_names(taker->image, names);
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++)
        note_type(taker, names->pdata[i]);
}

/* What an instruction names, so that it reads the same. */
static void note_references(Taker *taker, const Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    if (instruction->target)
        note_function(taker, image_symbol_at(taker->image, instruction->target));
    if (!memory->is_plain || memory->base != NO_REGISTER || !memory->displacement)
        return;
    note_variable(taker, (uint64_t)memory->displacement);
    note_function(taker, image_symbol_at(taker->image, (uint64_t)memory->displacement));
}

static void note_instruction(Taker *taker, const Symbol *symbol, const Function *function,
                             uint32_t index)
{
    const Instruction *all = function->instructions, *instruction = &all[index];
    uint32_t first = index - MIN(index, SOURCE_REACH),
             last = MIN(index + SOURCE_REACH, function->count - 1);
    Spot spot = {instruction->address, MAX(instruction->size, 1),
                 .wants_frames = has_samples(taker, instruction->address, instruction->address),
                 .wants_source = taker->with_source &&
                                 has_samples(taker, all[first].address, all[last].address)};
    g_array_append_val(taker->spots, spot);
    note_field(taker, symbol, instruction);
}

static const uint8_t *watched_bytes_at(void *data, uint64_t address, size_t size)
{
    const Taker *taker = data;
    const CodeSource *code = image_code(taker->image);
    const uint8_t *bytes = code->bytes_at(code->data, address, size);
    if (bytes)
        g_array_append_vals(taker->bytes, &(Range){address, address + size}, 1);
    return bytes;
}

/* The image's bytes, seen through a watch on which are read: jump tables are found only that way.
 */
static CodeSource watched_code(Taker *taker)
{
    const CodeSource *code = image_code(taker->image);
    return (CodeSource){code->machine, code->big_endian, watched_bytes_at, taker};
}

static bool note_bytes(Taker *taker, const Symbol *symbol)
{
    if (!image_code(taker->image))
        return false;
    CodeSource code = watched_code(taker);
    g_autoptr(Function) again =
        function_decode(taker->image->store->decoder, &code, symbol->address, symbol->size);
    return again != NULL;
}

static void note_code(Taker *taker, const Symbol *symbol, const Function *function)
{
    note_function(taker, symbol);
    bool has_bytes = note_bytes(taker, symbol);
    bool is_sampled = has_samples(taker, symbol->address, symbol->address + symbol->size - 1);
    for (uint32_t index = 0; index < function->count; index++) {
        const Instruction *instruction = &function->instructions[index];
        if (!has_bytes)
            snapshot_add(taker->snapshot, FACT_INSTRUCTION,
                         (Fact){instruction->address, 1, .text = instruction->text,
                                .number = instruction->after_gap});
        note_references(taker, instruction);
        if (is_sampled)
            note_instruction(taker, symbol, function, index);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void note_decoded(Taker *taker)
{
    GHashTable *decoded = taker->image->backing->decoded;
    g_autoptr(GList) symbols =
        decoded ? g_list_sort(g_hash_table_get_keys(decoded), compare_symbols) : NULL;
    for (const GList *item = symbols; item; item = item->next) {
        const Function *function = image_function(taker->image, item->data);
        if (function)
            note_code(taker, item->data, function);
    }
}

static void note_return(Taker *taker, uint64_t address)
{
    const Symbol *callee = image_callee_before(taker->image, address);
    note_function(taker, callee);
    if (callee && image_code(taker->image)) {
        CodeSource code = watched_code(taker);
        call_target_before(&code, address);
    }
}

/* Positions whose addresses are as far apart as they are make one fact. */
static void note_positions(Taker *taker, Images *images, ModuleId module)
{
    bool may_extend = false;
    for (guint i = 0; i < taker->interest->positions->len; i++) {
        uint64_t position = g_array_index(taker->interest->positions, uint64_t, i), address;
        Fact *last = may_extend ? last_fact(taker, FACT_POSITIONS) : NULL;
        may_extend = images_address(images, module, position, &address);
        if (!may_extend)
            continue;
        if (last && address - last->number == position - last->address)
            last->size = position - last->address + 1;
        else
            snapshot_add(taker->snapshot, FACT_POSITIONS, (Fact){position, 1, .number = address});
        note_function(taker, image_symbol_at(taker->image, address));
        g_array_append_vals(taker->spots, &(Spot){address, 1, .wants_frames = true}, 1);
    }
}

static void note_file(Taker *taker, const char *path)
{
    if (!path || !g_hash_table_add(taker->noted, (char *)path))
        return;
    const char *label = image_file_label(taker->image, path);
    if (!g_str_equal(label, path_base_name(path)))
        g_array_append_vals(taker->labels, &(Fact){.name = label, .context = path}, 1);
}

static void note_line(Taker *taker, const Spot *spot)
{
    Fact *last = last_fact(taker, FACT_LINE);
    if (last && spot->address - last->address < last->size)
        return;
    SourceLine line = image_line_at(taker->image, spot->address);
    note_file(taker, line.file);
    const char *source = spot->wants_source ? image_source_at(taker->image, spot->address) : NULL;
    if (last && spot->address - last->address == last->size && last->number == line.line &&
        g_strcmp0(last->context, line.file) == 0 && g_strcmp0(last->text, source) == 0)
        last->size += spot->size;
    else if (line.file || line.line || source)
        snapshot_add(taker->snapshot, FACT_LINE,
                     (Fact){spot->address, spot->size, NULL, line.file, source, line.line});
}

static void note_frames(Taker *taker, uint64_t address)
{
    const Fact *last = last_fact(taker, FACT_INLINED);
    if (last && last->address == address)
        return;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    image_inline_frames(taker->image, address, frames);
    for (guint i = 0; i < frames->len; i++) {
        const InlineFrame *frame = &g_array_index(frames, InlineFrame, i);
        note_file(taker, frame->call.file);
        snapshot_add(taker->snapshot, FACT_INLINED,
                     (Fact){address, 1, frame->name, frame->call.file, i ? NULL : LIST_START,
                            frame->call.line});
    }
}

static void note_spots(Taker *taker)
{
    sort_by_address(taker->spots);
    for (guint i = 0; i < taker->spots->len; i++) {
        const Spot *spot = &g_array_index(taker->spots, Spot, i);
        note_line(taker, spot);
        if (spot->wants_frames)
            note_frames(taker, spot->address);
    }
    for (guint i = 0; i < taker->labels->len; i++)
        snapshot_add(taker->snapshot, FACT_LINE, g_array_index(taker->labels, Fact, i));
}

static void copy_bytes(Taker *taker)
{
    const CodeSource *code = image_code(taker->image);
    sort_by_address(taker->bytes);
    uint64_t covered = 0;
    for (guint i = 0; i < taker->bytes->len; i++) {
        Range range = g_array_index(taker->bytes, Range, i);
        uint64_t start = MAX(range.start, covered);
        if (start < range.end)
            snapshot_add_code(taker->snapshot, start,
                              code->bytes_at(code->data, start, range.end - start),
                              range.end - start);
        covered = MAX(covered, range.end);
    }
}

static void note_each(Taker *taker, GArray *addresses, void (*note)(Taker *, uint64_t))
{
    sort_by_address(addresses);
    for (guint i = 0; i < addresses->len; i++)
        note(taker, g_array_index(addresses, uint64_t, i));
}

Snapshot *take_snapshot(Images *images, ModuleId module, const Interest *interest, bool with_source)
{
    Image *image = images_get(images, module);
    if (!image->backing)
        return NULL;
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) touched_types = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) spots = g_array_new(FALSE, FALSE, sizeof(Spot));
    g_autoptr(GArray) bytes = g_array_new(FALSE, FALSE, sizeof(Range));
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(Fact));
    Taker taker = {image,         snapshot_new(), interest, with_source, noted,
                   touched_types, spots,          bytes,    labels};
    taker.snapshot->status = image_status(image);
    taker.snapshot->machine = image_machine(image);
    taker.snapshot->big_endian = image->backing->code.big_endian;
    sort_by_address(interest->positions);
    sort_by_address(interest->sampled);

    note_each(&taker, interest->returns, note_return);
    note_each(&taker, interest->data, note_data);
    note_decoded(&taker);
    note_types(&taker);
    note_positions(&taker, images, module);
    note_spots(&taker);
    copy_bytes(&taker);
    return taker.snapshot;
}
