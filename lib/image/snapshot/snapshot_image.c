#include "image/snapshot/snapshot_image.h"

#include "image/snapshot/listing.h"

typedef struct {
    Backing backing;
    GArray *facts[FACT_KINDS]; /* in order of address */
    GByteArray *code;
    GHashTable *file_labels;
    bool is_listing;
} SnapshotBacking;

static const BackingOps snapshot_ops;

GArray *image_facts(const Image *image, FactKind kind)
{
    bool is_snapshot = image->backing && image->backing->ops == &snapshot_ops;
    return is_snapshot ? ((SnapshotBacking *)image->backing)->facts[kind] : NULL;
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
static void join_code(SnapshotBacking *own, const GByteArray *code)
{
    GArray *facts = own->facts[FACT_CODE];
    guint kept = 0;
    for (guint i = 0; i < facts->len; i++) {
        Fact fact = g_array_index(facts, Fact, i);
        Fact *last = kept ? &g_array_index(facts, Fact, kept - 1) : NULL;
        if (!last || fact.address - last->address > last->size) {
            last = &g_array_index(facts, Fact, kept++);
            *last = (Fact){fact.address, .number = own->code->len};
        }
        uint64_t known = MIN(last->size - (fact.address - last->address), fact.size);
        g_byte_array_append(own->code, code->data + fact.number + known, fact.size - known);
        last->size += fact.size - known;
    }
    g_array_set_size(facts, kept);
}

static const uint8_t *bytes_at(void *data, uint64_t address, size_t size)
{
    const SnapshotBacking *own = data;
    const Fact *fact = fact_holding(own->facts[FACT_CODE], address);
    if (!fact || size > fact->size - (address - fact->address))
        return NULL;
    return own->code->data + fact->number + (address - fact->address);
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
    if (((SnapshotBacking *)image->backing)->is_listing)
        return symbol_table_other_part(image->backing->functions, symbol);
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
    return g_hash_table_lookup(((SnapshotBacking *)image->backing)->file_labels, path);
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
    return facts_parse(image_machine(image), facts, first_from_address(facts, symbol->address),
                       first_from_address(facts, saturating_add(symbol->address, symbol->size)));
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

static void inline_frames(Image *image, uint64_t address, G_GNUC_UNUSED bool qualified,
                          GArray *frames)
{
    size_t count;
    const Fact *list = fact_list_at(image_facts(image, FACT_INLINED), address, &count);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(
            frames, &(InlineFrame){list[i].name, {list[i].context, (uint32_t)list[i].number}}, 1);
}

static void snapshot_backing_free(Backing *backing)
{
    SnapshotBacking *own = (SnapshotBacking *)backing;
    for (FactKind kind = 0; kind < FACT_KINDS; kind++)
        g_array_unref(own->facts[kind]);
    g_hash_table_unref(own->file_labels);
    g_byte_array_unref(own->code);
    g_free(own);
}

static const BackingOps snapshot_ops = {
    .load_functions = load_functions,
    .load_variables = load_variables,
    .other_part = other_part,
    .parse = parse,
    .line_at = line_at,
    .inline_frames = inline_frames,
    .full_name = full_name,
    .file_label = file_label,
    .source_at = source_at,
    .free = snapshot_backing_free,
};

Backing *snapshot_backing_new(const Module *module, const Origin *origin)
{
    Snapshot sorted = *module->snapshot;
    SnapshotBacking *own = g_new(SnapshotBacking, 1);
    *own = (SnapshotBacking){
        .backing.ops = &snapshot_ops,
        .code = g_byte_array_new(),
        .file_labels = file_labels_of(sorted.facts[FACT_LINE]),
        .is_listing = !module->pack,
    };
    for (FactKind kind = 0; kind < FACT_KINDS; kind++) {
        own->facts[kind] = sorted.facts[kind] = g_array_copy(sorted.facts[kind]);
        sort_by_address(sorted.facts[kind]);
    }
    if (own->is_listing)
        own->backing.functions = listing_complete(&sorted, origin);
    drop_nested(own->facts[FACT_POSITIONS]);
    drop_nested(own->facts[FACT_INSTRUCTION]);
    drop_nested(own->facts[FACT_LINE]);
    join_code(own, sorted.code);
    own->backing.code =
        (CodeSource){sorted.machine, sorted.big_endian, own->code->len ? bytes_at : NULL, own};
    return &own->backing;
}
