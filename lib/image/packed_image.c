#include "image/packed_image.h"

typedef struct {
    Backing backing;
    GArray *facts[FACT_KINDS]; /* in order of address */
    GByteArray *code;
    GHashTable *file_labels;
} PackedBacking;

static const BackingOps packed_ops;

GArray *image_facts(const Image *image, FactKind kind)
{
    bool is_packed = image->backing && image->backing->ops == &packed_ops;
    return is_packed ? ((PackedBacking *)image->backing)->facts[kind] : NULL;
}

static const Fact *fact_holding(GArray *facts, uint64_t address)
{
    const Fact *fact = last_up_to_address(facts, address);
    return fact && address - fact->address < fact->size ? fact : NULL;
}

const Fact *fact_at(GArray *facts, uint64_t address)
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
    return table_of(image_facts(image, FACT_FUNCTION));
}

static SymbolTable *load_variables(Image *image)
{
    return table_of(image_facts(image, FACT_VARIABLE));
}

static const Symbol *other_part(Image *image, const Symbol *symbol)
{
    const Fact *fact = fact_at(image_facts(image, FACT_FUNCTION), symbol->address);
    return fact && fact->number ? image_symbol_at(image, fact->number) : NULL;
}

static char *full_name(Image *image, const Symbol *symbol)
{
    const Fact *fact = fact_at(image_facts(image, FACT_FUNCTION), symbol->address);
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
    GArray *facts = image_facts(image, FACT_INSTRUCTION);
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
    const Fact *fact = fact_holding(image_facts(image, FACT_LINE), address);
    return fact ? (SourceLine){fact->context, (uint32_t)fact->number} : (SourceLine){0};
}

static const char *source_at(Image *image, uint64_t address)
{
    const Fact *fact = fact_holding(image_facts(image, FACT_LINE), address);
    return fact ? fact->text : NULL;
}

const Fact *fact_list_at(GArray *facts, uint64_t address, size_t *count)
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
    const Fact *list = fact_list_at(image_facts(image, FACT_INLINED), address, &count);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(
            frames, &(InlineFrame){list[i].name, {list[i].context, (uint32_t)list[i].number}}, 1);
}

static void packed_backing_free(Backing *backing)
{
    PackedBacking *packed = (PackedBacking *)backing;
    for (FactKind kind = 0; kind < FACT_KINDS; kind++)
        g_array_unref(packed->facts[kind]);
    g_hash_table_unref(packed->file_labels);
    g_byte_array_unref(packed->code);
    g_free(packed);
}

static const BackingOps packed_ops = {
    .load_functions = load_functions,
    .load_variables = load_variables,
    .other_part = other_part,
    .parse = parse,
    .line_at = line_at,
    .inline_frames = inline_frames,
    .full_name = full_name,
    .file_label = file_label,
    .source_at = source_at,
    .free = packed_backing_free,
};

Backing *packed_backing_new(const Snapshot *snapshot)
{
    PackedBacking *packed = g_new(PackedBacking, 1);
    *packed = (PackedBacking){
        .backing = {&packed_ops,
                    {snapshot->machine, snapshot->big_endian, snapshot->code->len ? bytes_at : NULL,
                     packed}},
        .file_labels = file_labels_of(snapshot->facts[FACT_LINE]),
        .code = g_byte_array_new(),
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
