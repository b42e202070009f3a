#include "image/symbols/symbol_table.h"

#include "base/text.h"
#include "image/symbols/demangle.h"
#include "image/symbols/hash_index.h"

enum { NONE = UINT32_MAX, DEEPEST_NESTING = 32, MOST_EXPECTED = 1 << 20 };

/* A SymbolEntry in less room: a kernel has over a hundred thousand. */
typedef struct {
    uint64_t address;
    uint64_t size; /* or for one that has none, the limit */
    const char *name;
    uint32_t unit;
    uint8_t binding;
    bool has_size;
    bool is_old_version;
} Entry;

/* What the table knows of a symbol beside its start. Few are ever asked for. */
typedef struct {
    uint64_t size;
    Symbol *symbol;     /* NULL until it is handed out */
    uint32_t entry;     /* the first of those that name it, or NONE */
    uint32_t enclosing; /* an earlier symbol that reaches past this one's start, or NONE */
} Span;

struct SymbolTable {
    AliasRule rule;
    GArray *entries;    /* Entry */
    GArray *starts;     /* uint64_t */
    Span *spans;        /* one for each start */
    GPtrArray *symbols; /* owns those handed out */
    GStringChunk *names;
    GPtrArray *units; /* the file of each, or NULL */
    /* For keeping namesakes apart; `by_name` is NULL if that is not wanted. */
    HashIndex *by_name;    /* of the entries */
    GHashTable *qualified; /* from a Span whose namesakes were looked at to its name, or to NULL */
    StringPool *strings;
    SourceFinder sources;
    bool has_cold_parts;
    uint32_t last_found;     /* addresses mostly come in order */
    GHashTable *other_parts; /* between the Spans of hot and cold parts; NULL until asked for */
};

SymbolTable *symbol_table_new(AliasRule rule)
{
    SymbolTable *table = g_new(SymbolTable, 1);
    *table = (SymbolTable){
        .rule = rule,
        .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
        .starts = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .symbols = g_ptr_array_new_with_free_func(g_free),
        .names = g_string_chunk_new(4096),
        .units = g_ptr_array_new(),
    };
    g_ptr_array_add(table->units, NULL);
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    g_array_unref(table->entries);
    g_array_unref(table->starts);
    g_free(table->spans);
    g_ptr_array_unref(table->symbols);
    g_string_chunk_free(table->names);
    g_ptr_array_unref(table->units);
    hash_index_free(table->by_name);
    g_clear_pointer(&table->qualified, g_hash_table_unref);
    g_clear_pointer(&table->strings, string_pool_free);
    g_clear_pointer(&table->other_parts, g_hash_table_unref);
    g_free(table);
}

const char *symbol_table_keep(SymbolTable *table, const char *name)
{
    return g_string_chunk_insert(table->names, name);
}

void symbol_table_expect(SymbolTable *table, size_t more)
{
    guint count = table->entries->len;
    g_array_set_size(g_array_set_size(table->entries, count + MIN(more, MOST_EXPECTED)), count);
}

uint32_t symbol_table_add_unit(SymbolTable *table, const char *file)
{
    g_ptr_array_add(table->units, (char *)file);
    return table->units->len - 1;
}

void symbol_table_add(SymbolTable *table, const SymbolEntry *entry)
{
    Entry kept = {
        entry->address,   entry->size ?: entry->limit, entry->name, entry->unit, entry->binding,
        entry->size != 0, entry->is_old_version};
    g_array_append_val(table->entries, kept);
    const char *dot = strchr(entry->name, '.');
    table->has_cold_parts |= dot && strstr(dot, ".cold");
}

static Entry *entry_of(const SymbolTable *table, guint index)
{
    return &g_array_index(table->entries, Entry, index);
}

static uint64_t *start_of(const SymbolTable *table, uint32_t index)
{
    return &g_array_index(table->starts, uint64_t, index);
}

static bool holds(const SymbolTable *table, uint32_t index, uint64_t address)
{
    return address - *start_of(table, index) < table->spans[index].size;
}

/* Fewer leading underscores read better, and then the longer name says more. */
static bool reads_better(const char *raw, const char *raw_rival)
{
    if (strcmp(raw, raw_rival) == 0)
        return false;
    g_autofree char *plain = demangle(raw);
    g_autofree char *plain_rival = demangle(raw_rival);
    const char *name = plain ? plain : raw, *rival = plain_rival ? plain_rival : raw_rival;
    size_t underscores = strspn(name, "_"), rival_underscores = strspn(rival, "_");
    if (underscores != rival_underscores)
        return underscores < rival_underscores;
    return strlen(name) > strlen(rival);
}

static bool is_better_alias(const Entry *entry, const Entry *rival)
{
    if (!*entry->name != !*rival->name)
        return *entry->name;
    if (entry->has_size != rival->has_size)
        return entry->has_size;
    if (entry->binding != rival->binding)
        return entry->binding > rival->binding;
    return reads_better(entry->name, rival->name);
}

static uint64_t size_of(const Entry *entry)
{
    return entry->has_size ? entry->size : 0;
}

/* The size of what is at the address of entry `*next`. Steps past all the entries there. */
static uint64_t take_aliases(const SymbolTable *table, guint *next)
{
    uint64_t address = entry_of(table, *next)->address, size = 0;
    for (; *next < table->entries->len && entry_of(table, *next)->address == address; ++*next)
        size = MAX(table->rule == ALIAS_LAST ? 0 : size, size_of(entry_of(table, *next)));
    return size;
}

static const Entry *best_alias(const SymbolTable *table, guint first)
{
    const Entry *best = entry_of(table, first);
    for (guint i = first + 1;
         i < table->entries->len && entry_of(table, i)->address == best->address; i++)
        if (table->rule == ALIAS_LAST || is_better_alias(entry_of(table, i), best))
            best = entry_of(table, i);
    return best;
}

typedef struct {
    SymbolTable *table;
    GArray *frames;
    guint next_frame;
    uint32_t count;   /* of the symbols so far; the arrays have room for all */
    uint64_t covered; /* the highest end of a symbol so far */
} Builder;

static inline void append(Builder *builder, uint32_t entry, uint64_t address, uint64_t end)
{
    SymbolTable *table = builder->table;
    if (end <= address)
        return;
    uint32_t enclosing = builder->count - 1;
    while (enclosing != NONE && !holds(table, enclosing, address))
        enclosing = table->spans[enclosing].enclosing;
    *start_of(table, builder->count) = address;
    table->spans[builder->count++] = (Span){end - address, NULL, entry, enclosing};
    builder->covered = MAX(builder->covered, end);
}

static void append_frames_before(Builder *builder, uint64_t address)
{
    for (; builder->frames && builder->next_frame < builder->frames->len; builder->next_frame++) {
        AddressRange frame = g_array_index(builder->frames, AddressRange, builder->next_frame);
        if (frame.start >= address)
            return;
        if (frame.start >= builder->covered)
            append(builder, NONE, frame.start, MIN(frame.end, address));
    }
}

/* How far code that starts at `address` can reach without running into another function. */
static uint64_t frame_limit(GArray *frames, uint64_t address)
{
    if (!frames)
        return UINT64_MAX;
    const AddressRange *own = range_holding(frames, address);
    if (own)
        return own->end;
    guint next = first_from_address(frames, address);
    return next < frames->len ? g_array_index(frames, AddressRange, next).start : UINT64_MAX;
}

void symbol_table_finish(SymbolTable *table, GArray *frames)
{
    sort_by_address(table->entries);
    g_array_set_size(table->starts, table->entries->len + (frames ? frames->len : 0));
    table->spans = g_new(Span, table->starts->len);
    Builder builder = {.table = table, .frames = frames};
    for (guint next = 0; next < table->entries->len;) {
        guint first = next;
        uint64_t size = take_aliases(table, &next);
        const Entry *entry = entry_of(table, first);
        append_frames_before(&builder, entry->address);
        if (size) {
            append(&builder, first, entry->address, saturating_add(entry->address, size));
        } else if (entry->address >= builder.covered) { /* else it is a label inside a function */
            uint64_t limit = entry_of(table, next - 1)->size;
            uint64_t end = MIN(limit, frame_limit(frames, entry->address));
            if (next < table->entries->len)
                end = MIN(end, entry_of(table, next)->address);
            append(&builder, first, entry->address, end);
        }
    }
    append_frames_before(&builder, UINT64_MAX);
    g_array_set_size(table->starts, builder.count);
    table->spans = g_renew(Span, table->spans, builder.count);
}

size_t symbol_table_count(const SymbolTable *table)
{
    return table->starts->len;
}

/* The last symbol that starts at `address` or below. */
static uint32_t index_up_to(SymbolTable *table, uint64_t address)
{
    uint32_t last = table->last_found;
    if (last + 1 < table->starts->len && *start_of(table, last) <= address &&
        address < *start_of(table, last + 1))
        return last;
    const uint64_t *start = last_up_to_address(table->starts, address);
    return start ? table->last_found = (uint32_t)(start - start_of(table, 0)) : NONE;
}

void symbol_table_keep_apart(SymbolTable *table, SourceFinder sources)
{
    uint32_t *hashes = g_new(uint32_t, table->entries->len);
    for (guint i = 0; i < table->entries->len; i++)
        hashes[i] = symbol_name_hash(entry_of(table, i)->name);
    table->by_name = hash_index_new(hashes, table->entries->len);
    table->qualified = g_hash_table_new(NULL, NULL);
    table->strings = string_pool_new();
    table->sources = sources;
}

static NamedSymbol named_symbol(const SymbolTable *table, const Entry *entry)
{
    const char *file = entry->unit < table->units->len ? table->units->pdata[entry->unit] : NULL;
    return (NamedSymbol){entry->address,
                         entry->name,
                         file,
                         file ? entry->unit : 0,
                         .is_global = table->rule == ALIAS_BEST && entry->binding != BINDING_LOCAL,
                         .is_old_version = entry->is_old_version};
}

/* The Span that is shown under an entry's name, or NULL for a label or an alias. */
static Span *span_named_by(SymbolTable *table, const Entry *entry)
{
    uint32_t index = index_up_to(table, entry->address);
    Span *span = index == NONE ? NULL : &table->spans[index];
    return span && span->entry != NONE && best_alias(table, span->entry) == entry ? span : NULL;
}

static void qualify_namesakes(SymbolTable *table, const Entry *own)
{
    g_autoptr(GArray) found = hash_index_find(table->by_name, symbol_name_hash(own->name));
    if (found->len == 1)
        return;
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(NamedSymbol));
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        const Entry *entry = entry_of(table, g_array_index(found, uint32_t, i));
        Span *span = span_named_by(table, entry);
        NamedSymbol symbol = named_symbol(table, entry);
        if (span) {
            g_ptr_array_add(spans, span);
            g_array_append_val(symbols, symbol);
        }
    }
    if (symbols->len > 1)
        symbols_qualify(symbols, table->sources, table->strings);
    for (guint i = 0; i < symbols->len; i++)
        g_hash_table_insert(table->qualified, spans->pdata[i],
                            (char *)g_array_index(symbols, NamedSymbol, i).name);
}

static const char *name_of(SymbolTable *table, Span *span, const Entry *entry)
{
    if (table->by_name && !g_hash_table_contains(table->qualified, span))
        qualify_namesakes(table, entry);
    const char *qualified = table->by_name ? g_hash_table_lookup(table->qualified, span) : NULL;
    g_autofree char *plain = qualified ? NULL : demangle(entry->name);
    return qualified ?: plain ? symbol_table_keep(table, plain) : entry->name;
}

const Symbol *symbol_table_nth(SymbolTable *table, size_t index)
{
    Span *span = &table->spans[index];
    if (span->symbol)
        return span->symbol;
    const Entry *entry = span->entry == NONE ? NULL : best_alias(table, span->entry);
    Symbol symbol = {NULL, *start_of(table, index), span->size,
                     .is_unnamed = !entry || !*entry->name};
    symbol.name = symbol.is_unnamed ? symbol_table_keep(table, text_hex(symbol.address).text)
                                    : name_of(table, span, entry);
    g_ptr_array_add(table->symbols, span->symbol = g_memdup2(&symbol, sizeof symbol));
    return span->symbol;
}

static uint32_t index_holding(SymbolTable *table, uint64_t address)
{
    uint32_t index = index_up_to(table, address);
    for (int depth = 0; index != NONE && depth < DEEPEST_NESTING; depth++) {
        if (holds(table, index, address))
            return index;
        index = table->spans[index].enclosing;
    }
    return NONE;
}

const Symbol *symbol_table_at(SymbolTable *table, uint64_t address)
{
    uint32_t index = index_holding(table, address);
    return index == NONE ? NULL : symbol_table_nth(table, index);
}

const char *symbol_table_raw_name(SymbolTable *table, uint64_t address)
{
    uint32_t index = index_holding(table, address);
    uint32_t entry = index == NONE ? NONE : table->spans[index].entry;
    return entry == NONE ? NULL : best_alias(table, entry)->name;
}

char *symbol_table_full_name(SymbolTable *table, const Symbol *symbol)
{
    if (symbol->is_unnamed)
        return NULL;
    NamedSymbol named =
        named_symbol(table, best_alias(table, first_from_address(table->entries, symbol->address)));
    return symbol_full_name(&named);
}

const char *symbol_table_alias(SymbolTable *table, const Symbol *symbol, size_t index)
{
    index += first_from_address(table->entries, symbol->address);
    bool is_there =
        index < table->entries->len && entry_of(table, index)->address == symbol->address;
    return is_there ? entry_of(table, index)->name : NULL;
}

GArray *symbol_table_constructors(const SymbolTable *table, const char *class_name)
{
    g_autoptr(GArray) found = hash_index_find(table->by_name, constructor_name_hash(class_name));
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < found->len; i++)
        g_array_append_val(addresses, entry_of(table, g_array_index(found, uint32_t, i))->address);
    return addresses;
}

bool symbol_table_address_of(const SymbolTable *table, const char *name, uint64_t *address)
{
    for (guint i = 0; i < table->entries->len; i++) {
        if (strcmp(entry_of(table, i)->name, name) == 0) {
            *address = entry_of(table, i)->address;
            return true;
        }
    }
    return false;
}

/* The NAME of NAME.cold or NAME.cold.N, to be freed; else NULL. */
static char *hot_name(const char *name)
{
    const char *suffix = g_strrstr(name, ".cold");
    if (!suffix)
        return NULL;
    const char *rest = suffix + strlen(".cold");
    return rest[strspn(rest, ".0123456789")] ? NULL : g_strndup(name, suffix - name);
}

static guint hash_entry(const void *entry)
{
    return g_str_hash(((const Entry *)entry)->name) + ((const Entry *)entry)->unit;
}

static gboolean same_entry(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    return left->unit == right->unit && strcmp(left->name, right->name) == 0;
}

/*
 * A cold part belongs to the function of its own source file, or else to the global one, or else to
 * a hidden one, which the linker has made local and listed apart.
 */
static const Entry *find_hot_part(GHashTable *by_unit, GHashTable *unique, const char *name,
                                  uint32_t unit)
{
    const Entry *hot = g_hash_table_lookup(by_unit, &(Entry){.name = name, .unit = unit});
    if (!hot)
        hot = g_hash_table_lookup(by_unit, &(Entry){.name = name});
    return hot ? hot : g_hash_table_lookup(unique, name);
}

static void pair(SymbolTable *table, uint64_t hot_address, uint64_t cold_address)
{
    uint32_t hot = index_up_to(table, hot_address), cold = index_up_to(table, cold_address);
    if (hot == cold || hot == NONE || cold == NONE)
        return;
    g_hash_table_insert(table->other_parts, &table->spans[hot], &table->spans[cold]);
    g_hash_table_insert(table->other_parts, &table->spans[cold], &table->spans[hot]);
}

static void pair_parts(SymbolTable *table)
{
    g_autoptr(GHashTable) by_unit = g_hash_table_new(hash_entry, same_entry);
    g_autoptr(GHashTable) unique = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < table->entries->len; i++) {
        Entry *entry = entry_of(table, i);
        g_hash_table_add(by_unit, entry);
        if (!g_hash_table_insert(unique, (char *)entry->name, entry))
            g_hash_table_insert(unique, (char *)entry->name, NULL);
    }
    for (guint i = 0; i < table->entries->len; i++) {
        const Entry *cold = entry_of(table, i);
        g_autofree char *name = hot_name(cold->name);
        const Entry *hot = name ? find_hot_part(by_unit, unique, name, cold->unit) : NULL;
        /* A list has no units, so a name that it repeats could be either function. */
        if (hot && (cold->unit || g_hash_table_lookup(unique, name)))
            pair(table, hot->address, cold->address);
    }
}

const Symbol *symbol_table_other_part(SymbolTable *table, const Symbol *symbol)
{
    if (!table->other_parts) {
        table->other_parts = g_hash_table_new(NULL, NULL);
        if (table->has_cold_parts)
            pair_parts(table);
    }
    uint32_t index =
        g_hash_table_size(table->other_parts) ? index_up_to(table, symbol->address) : NONE;
    const Span *other =
        index == NONE ? NULL : g_hash_table_lookup(table->other_parts, &table->spans[index]);
    return other ? symbol_table_nth(table, other - table->spans) : NULL;
}
