#include "image/packed_image.h"

typedef struct {
    Backing backing;
    GArray *facts[FACT_KINDS]; /* in order of address */
    GByteArray *code;
    GHashTable *fields;  /* Fact to its Field */
    GHashTable *layouts; /* Fact to its TypeLayout */
    GHashTable *file_labels;
} PackedBacking;

static GArray *facts_of(const Image *image, FactKind kind)
{
    return ((PackedBacking *)image->backing)->facts[kind];
}

static const Fact *fact_holding(GArray *facts, uint64_t address)
{
    const Fact *fact = last_up_to_address(facts, address);
    return fact && address - fact->address < fact->size ? fact : NULL;
}

static const Fact *fact_at(GArray *facts, uint64_t address)
{
    const Fact *fact = last_up_to_address(facts, address);
    return fact && fact->address == address ? fact : NULL;
}

/* Packs that were added up overlap. A range inside an earlier one would hide the rest of that. */
static void drop_nested(GArray *facts)
{
    guint kept = 0;
    uint64_t covered = 0;
    for (guint i = 0; i < facts->len; i++) {
        Fact fact = g_array_index(facts, Fact, i);
        uint64_t end = saturating_add(fact.address, fact.size);
        if (end > covered)
            g_array_index(facts, Fact, kept++) = fact;
        covered = MAX(covered, end);
    }
    g_array_set_size(facts, kept);
}

/* Makes stretches of code that touch into one, so that any function's bytes are in one piece. */
static void join_code(PackedBacking *packed, const GByteArray *code)
{
    GArray *facts = packed->facts[FACT_CODE];
    guint kept = 0;
    for (guint i = 0; i < facts->len; i++) {
        Fact fact = g_array_index(facts, Fact, i);
        Fact *last = kept ? &g_array_index(facts, Fact, kept - 1) : NULL;
        if (!last || fact.address - last->address > last->size) {
            last = &g_array_index(facts, Fact, kept++);
            *last = (Fact){fact.address, .number = packed->code->len};
        }
        uint64_t known = MIN(last->size - (fact.address - last->address), fact.size);
        g_byte_array_append(packed->code, code->data + fact.number + known, fact.size - known);
        last->size += fact.size - known;
    }
    g_array_set_size(facts, kept);
}

static const uint8_t *bytes_at(void *data, uint64_t address, size_t size)
{
    const PackedBacking *packed = data;
    const Fact *fact = fact_holding(packed->facts[FACT_CODE], address);
    if (!fact || size > fact->size - (address - fact->address))
        return NULL;
    return packed->code->data + fact->number + (address - fact->address);
}

static SymbolTable *table_of(const GArray *facts)
{
    SymbolTable *table = symbol_table_new(ALIAS_LAST);
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        symbol_table_add(
            table, &(SymbolEntry){fact->address, fact->size, fact->address, fact->name ?: ""});
    }
    symbol_table_finish(table, NULL);
    return table;
}

static SymbolTable *load_functions(Image *image)
{
    return table_of(facts_of(image, FACT_FUNCTION));
}

static SymbolTable *load_variables(Image *image)
{
    return table_of(facts_of(image, FACT_VARIABLE));
}

static const Symbol *other_part(Image *image, const Symbol *symbol)
{
    const Fact *fact = fact_at(facts_of(image, FACT_FUNCTION), symbol->address);
    return fact && fact->number ? image_symbol_at(image, fact->number) : NULL;
}

static char *full_name(Image *image, const Symbol *symbol)
{
    const Fact *fact = fact_at(facts_of(image, FACT_FUNCTION), symbol->address);
    return fact ? g_strdup(fact->context) : NULL;
}

static const char *file_label(Image *image, const char *path)
{
    return g_hash_table_lookup(((PackedBacking *)image->backing)->file_labels, path);
}

static GHashTable *file_labels_of(const GArray *lines)
{
    GHashTable *labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lines->len; i++) {
        const Fact *fact = &g_array_index(lines, Fact, i);
        if (fact->name && fact->context)
            g_hash_table_insert(labels, (char *)fact->context, (char *)fact->name);
    }
    return labels;
}

static Function *parse(Image *image, const Symbol *symbol)
{
    GArray *facts = facts_of(image, FACT_INSTRUCTION);
    g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, sizeof(InstructionText));
    for (guint i = first_from_address(facts, symbol->address); i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        if (fact->address - symbol->address >= symbol->size)
            break;
        g_array_append_vals(texts,
                            &(InstructionText){fact->address, fact->text ?: "", fact->number}, 1);
    }
    return texts->len
               ? function_parse(image_machine(image), (InstructionText *)texts->data, texts->len)
               : NULL;
}

static SourceLine line_at(Image *image, uint64_t address)
{
    const Fact *fact = fact_holding(facts_of(image, FACT_LINE), address);
    return fact ? (SourceLine){fact->context, (uint32_t)fact->number} : (SourceLine){0};
}

static const char *source_at(Image *image, uint64_t address)
{
    const Fact *fact = fact_holding(facts_of(image, FACT_LINE), address);
    return fact ? fact->text : NULL;
}

/* The list of facts at an address. Of several, from packs that were added up, the last. */
static const Fact *list_at(GArray *facts, uint64_t address, size_t *count)
{
    const Fact *first = fact_at(facts, address);
    for (*count = first != NULL; first && !first->text && first > (const Fact *)facts->data;
         first--)
        ++*count;
    return first;
}

static void inline_frames(Image *image, uint64_t address, G_GNUC_UNUSED bool qualified,
                          GArray *frames)
{
    size_t count;
    const Fact *list = list_at(facts_of(image, FACT_INLINED), address, &count);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(
            frames, &(InlineFrame){list[i].name, {list[i].context, (uint32_t)list[i].number}}, 1);
}

/* One block: the field, then its holders. */
static Field *field_of(const Image *image, const Fact *fact)
{
    size_t count;
    const Fact *list = list_at(facts_of(image, FACT_HOLDER), fact->address, &count);
    Field *field = g_malloc(sizeof *field + count * sizeof(Holder));
    Holder *holders = (Holder *)(field + 1);
    *field = (Field){fact->name, fact->context, fact->number, fact->text, holders, count};
    for (size_t i = 0; i < count; i++)
        holders[i] = (Holder){list[i].context ?: "", list[i].size, list[i].number};
    return field;
}

static const Field *field_at(Image *image, G_GNUC_UNUSED const Symbol *function,
                             const Instruction *instruction)
{
    PackedBacking *packed = (PackedBacking *)image->backing;
    const Fact *fact = fact_at(packed->facts[FACT_FIELD], instruction->address);
    if (fact && !g_hash_table_contains(packed->fields, fact))
        g_hash_table_insert(packed->fields, (void *)fact, field_of(image, fact));
    return g_hash_table_lookup(packed->fields, fact);
}

static char *variable_member(Image *image, uint64_t address)
{
    const Fact *fact = fact_at(facts_of(image, FACT_MEMBER), address);
    return fact ? g_strdup(fact->name) : NULL;
}

static void layout_free(void *layout)
{
    g_free((void *)((TypeLayout *)layout)->members);
    g_free(layout);
}

static TypeLayout *layout_of(const GArray *facts, const Fact *type)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (guint i = 0; i < facts->len; i++) {
        const Fact *fact = &g_array_index(facts, Fact, i);
        if (fact->context == type->context && fact->number == type->size && fact->name &&
            g_hash_table_add(seen, (void *)fact->name))
            g_array_append_vals(members,
                                &(Member){fact->name, fact->text, fact->address, fact->size}, 1);
    }
    TypeLayout layout = {type->context, type->size, .member_count = members->len};
    layout.members = (Member *)g_array_free(members, FALSE);
    return g_memdup2(&layout, sizeof layout);
}

static const TypeLayout *type_layout(Image *image, const char *name)
{
    PackedBacking *packed = (PackedBacking *)image->backing;
    for (guint i = 0; i < packed->facts[FACT_TYPE]->len; i++) {
        const Fact *type = &g_array_index(packed->facts[FACT_TYPE], Fact, i);
        if (g_strcmp0(type->name, name) != 0 || !type->context)
            continue;
        if (!g_hash_table_contains(packed->layouts, type))
            g_hash_table_insert(packed->layouts, (void *)type,
                                layout_of(packed->facts[FACT_TYPE_MEMBER], type));
        return g_hash_table_lookup(packed->layouts, type);
    }
    return NULL;
}

static void type_names(Image *image, GPtrArray *names)
{
    const GArray *types = facts_of(image, FACT_TYPE);
    for (guint i = 0; i < types->len; i++)
        if (g_array_index(types, Fact, i).name)
            g_ptr_array_add(names, (char *)g_array_index(types, Fact, i).name);
}

static void packed_backing_free(Backing *backing)
{
    PackedBacking *packed = (PackedBacking *)backing;
    for (FactKind kind = 0; kind < FACT_KINDS; kind++)
        g_array_unref(packed->facts[kind]);
    g_hash_table_unref(packed->file_labels);
    g_hash_table_unref(packed->layouts);
    g_hash_table_unref(packed->fields);
    g_byte_array_unref(packed->code);
    g_free(packed);
}

Backing *packed_backing_new(const Snapshot *snapshot)
{
    static const BackingOps ops = {
        .load_functions = load_functions,
        .load_variables = load_variables,
        .other_part = other_part,
        .parse = parse,
        .line_at = line_at,
        .inline_frames = inline_frames,
        .full_name = full_name,
        .file_label = file_label,
        .source_at = source_at,
        .field_at = field_at,
        .type_layout = type_layout,
        .type_names = type_names,
        .variable_member = variable_member,
        .free = packed_backing_free,
    };
    PackedBacking *packed = g_new(PackedBacking, 1);
    *packed = (PackedBacking){
        .backing = {&ops,
                    {snapshot->machine, snapshot->big_endian, snapshot->code->len ? bytes_at : NULL,
                     packed}},
        .file_labels = file_labels_of(snapshot->facts[FACT_LINE]),
        .code = g_byte_array_new(),
        .fields = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .layouts = g_hash_table_new_full(NULL, NULL, NULL, layout_free),
    };
    for (FactKind kind = 0; kind < FACT_KINDS; kind++)
        sort_by_address(packed->facts[kind] = g_array_copy(snapshot->facts[kind]));
    drop_nested(packed->facts[FACT_POSITIONS]);
    drop_nested(packed->facts[FACT_INSTRUCTION]);
    drop_nested(packed->facts[FACT_LINE]);
    join_code(packed, snapshot->code);
    return &packed->backing;
}

bool packed_backing_address(Backing *backing, uint64_t position, uint64_t *address)
{
    const Fact *fact = fact_holding(((PackedBacking *)backing)->facts[FACT_POSITIONS], position);
    if (fact)
        *address = fact->number + (position - fact->address);
    return fact != NULL;
}
