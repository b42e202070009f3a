/* opreport --xml. Names and details follow the counts that use them, so counts are added last. */
#include "read/text/architecture.h"
#include "read/text/preamble.h"

#include <expat.h>
#include <inttypes.h>

enum { DEEPEST_NESTING = 64, NONE = -1 };

/* What an element inherits from those around it. */
typedef struct {
    enum { IN_OTHER, IN_IMAGE, IN_SYMBOL, IN_DETAIL, IN_COUNT, IN_BYTES } kind;
    bool is_ignored; /* callers and callees are pairs, which do not determine stacks */
    Thread thread;
    ModuleId module;
    int64_t id; /* of the symbol */
    int64_t first_detail;
    int64_t last_detail;
    int64_t detail;
    Location location; /* of a detail */
    StringId class;
} Scope;

typedef struct {
    Scope scope;
    uint64_t samples;
} ScopeCount;

typedef struct {
    int64_t id;
    Location location; /* its position is the symbol's start */
    ModuleId module;
    GBytes *code;
} SymbolData;

typedef struct {
    uint64_t name; /* a StringId */
    int64_t counter;
    int32_t cpu;
    uint32_t padding;
} ClassData;

typedef struct {
    Passage *passage;
    XML_Parser parser;
    uint64_t line;
    Scope scopes[DEEPEST_NESTING + 1];
    size_t depth;
    bool is_complete;
    GString *text;
    ArchitectureClues clues;
    GArray *counters;
    EventId *events;
    Interner classes;
    Interner symbols;
    GArray *image_counts;
    GArray *symbol_counts;
    GArray *detail_counts;
} Reader;

typedef const char **Attributes;

static const char *attribute(Attributes attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static int64_t number_attribute(Attributes attributes, const char *name)
{
    uint64_t number;
    return word_count(word_of(attribute(attributes, name)), &number) ? (int64_t)number : NONE;
}

static int32_t id_attribute(Attributes attributes, const char *name)
{
    int64_t id = number_attribute(attributes, name);
    return id <= INT32_MAX ? id : UNKNOWN_ID;
}

static StringId string_attribute(Reader *reader, Attributes attributes, const char *name)
{
    return passage_string(reader->passage, word_of(attribute(attributes, name)));
}

static Location location_attributes(Reader *reader, Attributes attributes, const char *address)
{
    Location location = {.file = string_attribute(reader, attributes, "file"),
                         .line = MAX(id_attribute(attributes, "line"), 0)};
    if (word_hex(word_of(attribute(attributes, address)), &location.position))
        location.flags = LOCATION_POSITIONED;
    return location;
}

static SymbolData *symbol_data(Reader *reader, int64_t id)
{
    return interner_get(&reader->symbols, &id, sizeof id);
}

static void stop(Reader *reader, const char *why)
{
    passage_fail(reader->passage, reader->line, "%s", why);
    XML_StopParser(reader->parser, XML_FALSE);
}

static void open_profile(Reader *reader, Scope *scope G_GNUC_UNUSED, Attributes attributes)
{
    Profile *profile = reader->passage->profile;
    const char *type = attribute(attributes, "cputype");
    profile->origin.cpu =
        string_pool_printf(profile->strings, "%s/%s", type, attribute(attributes, "processor"));
}

static void open_setup(Reader *reader, Scope *scope G_GNUC_UNUSED, Attributes attributes)
{
    const char *name = attribute(attributes, "eventname");
    Counter counter = {
        .name = passage_text(reader->passage, word_of(*name ? name : "TIMER")),
        .unit_mask = MAX(number_attribute(attributes, "unitmask"), 0),
        .interval = MAX(number_attribute(attributes, "setupcount"), 0),
    };
    g_array_append_val(reader->counters, counter);
    if (reader->counters->len > MOST_COLUMNS)
        stop(reader, "too many events");
}

static void open_class(Reader *reader, Scope *scope G_GNUC_UNUSED, Attributes attributes)
{
    uint64_t name = string_attribute(reader, attributes, "name");
    ClassData *class = interner_get(&reader->classes, &name, sizeof name);
    class->counter = MAX(number_attribute(attributes, "event"), 0);
    class->cpu = id_attribute(attributes, "cpu");
}

static void open_module(Reader *reader, Scope *scope, Attributes attributes)
{
    scope->kind = IN_IMAGE;
    scope->module = passage_module(reader->passage, word_of(attribute(attributes, "name")));
}

static void open_binary(Reader *reader, Scope *scope, Attributes attributes)
{
    Profile *profile = reader->passage->profile;
    open_module(reader, scope, attributes);
    profile_module(profile, scope->module)->is_program = scope->module != 0;
    scope->thread.comm =
        string_pool_id(profile->strings, profile_module(profile, scope->module)->name);
}

static void open_process(Reader *reader, Scope *scope, Attributes attributes)
{
    open_binary(reader, scope, attributes);
    scope->kind = IN_OTHER;
    scope->thread.pid = id_attribute(attributes, "pid");
}

static void open_thread(Reader *reader G_GNUC_UNUSED, Scope *scope, Attributes attributes)
{
    scope->thread.tid = id_attribute(attributes, "tid");
}

static void open_symbol(Reader *reader, Scope *scope, Attributes attributes)
{
    scope->kind = IN_SYMBOL;
    scope->id = number_attribute(attributes, "idref");
    scope->first_detail = number_attribute(attributes, "detaillo");
    scope->last_detail = number_attribute(attributes, "detailhi");
    if (!scope->is_ignored)
        symbol_data(reader, scope->id)->module = scope->module;
}

static void open_calls(Reader *reader G_GNUC_UNUSED, Scope *scope,
                       Attributes attributes G_GNUC_UNUSED)
{
    scope->is_ignored = true;
}

static void open_symbol_data(Reader *reader, Scope *scope G_GNUC_UNUSED, Attributes attributes)
{
    Location location = location_attributes(reader, attributes, "startingaddr");
    location.symbol = string_attribute(reader, attributes, "name");
    symbol_data(reader, number_attribute(attributes, "id"))->location = location;
}

static void open_details(Reader *reader G_GNUC_UNUSED, Scope *scope, Attributes attributes)
{
    scope->id = number_attribute(attributes, "id");
}

static void open_detail(Reader *reader, Scope *scope, Attributes attributes)
{
    scope->kind = IN_DETAIL;
    scope->detail = number_attribute(attributes, "id");
    scope->location = location_attributes(reader, attributes, "vmaoffset");
}

static void open_count(Reader *reader, Scope *scope, Attributes attributes)
{
    scope->kind = IN_COUNT;
    scope->class = string_attribute(reader, attributes, "class");
}

static void open_bytes(Reader *reader, Scope *scope, Attributes attributes)
{
    open_details(reader, scope, attributes);
    scope->kind = IN_BYTES;
}

static const struct {
    const char *name;
    void (*open)(Reader *reader, Scope *scope, Attributes attributes);
} elements[] = {
    {"count", open_count},           {"detaildata", open_detail},
    {"symbol", open_symbol},         {"symboldata", open_symbol_data},
    {"symboldetails", open_details}, {"bytes", open_bytes},
    {"callers", open_calls},         {"callees", open_calls},
    {"module", open_module},         {"binary", open_binary},
    {"process", open_process},       {"thread", open_thread},
    {"class", open_class},           {"eventsetup", open_setup},
    {"timersetup", open_setup},      {"profile", open_profile},
};

static void XMLCALL on_start(void *data, const char *name, Attributes attributes)
{
    Reader *reader = data;
    if (reader->depth == DEEPEST_NESTING) {
        stop(reader, "elements are nested deeper than the limit of 64");
        return;
    }
    Scope *scope = &reader->scopes[++reader->depth];
    *scope = scope[-1];
    scope->kind = IN_OTHER;
    g_string_truncate(reader->text, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        if (strcmp(name, elements[i].name) == 0)
            elements[i].open(reader, scope, attributes);
}

static void close_count(Reader *reader, const Scope *scope)
{
    ScopeCount counted = {*scope};
    GArray *counts = scope[-1].kind == IN_IMAGE    ? reader->image_counts
                     : scope[-1].kind == IN_SYMBOL ? reader->symbol_counts
                     : scope[-1].kind == IN_DETAIL ? reader->detail_counts
                                                   : NULL;
    if (!counts || scope->is_ignored)
        return;
    if (!word_count(word_of(reader->text->str), &counted.samples)) {
        passage_unreadable(reader->passage, reader->line, reader->text->str);
        return;
    }
    g_array_append_val(counts, counted);
    passage_count_row(reader->passage, reader->text->str);
}

/* Some libraries' bytes are given as zeroes, which are not their code. */
static void close_bytes(Reader *reader, const Scope *scope)
{
    const char *hex = reader->text->str;
    size_t size = reader->text->len / 2;
    if (!hex[strspn(hex, "0")] || hex[strspn(hex, "0123456789ABCDEFabcdef")])
        return;
    uint8_t *bytes = g_malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    SymbolData *symbol = symbol_data(reader, scope->id);
    architecture_observe(&reader->clues, bytes, size);
    g_bytes_unref(symbol->code);
    symbol->code = g_bytes_new_take(bytes, size);
}

static void XMLCALL on_end(void *data, const char *name G_GNUC_UNUSED)
{
    Reader *reader = data;
    if (reader->passage->error)
        return;
    const Scope *scope = &reader->scopes[reader->depth--];
    if (scope->kind == IN_COUNT)
        close_count(reader, scope);
    else if (scope->kind == IN_BYTES)
        close_bytes(reader, scope);
    reader->is_complete = !reader->depth;
    if (reader->is_complete)
        XML_StopParser(reader->parser, XML_FALSE);
}

static void XMLCALL on_text(void *data, const char *text, int length)
{
    Reader *reader = data;
    for (int i = 0; i < length && reader->scopes[reader->depth].kind >= IN_COUNT; i++)
        if (!is_blank(text[i]))
            g_string_append_c(reader->text, text[i]);
}

static void XMLCALL on_doctype(void *data, const char *name G_GNUC_UNUSED,
                               const char *system G_GNUC_UNUSED, const char *public G_GNUC_UNUSED,
                               int has_subset G_GNUC_UNUSED)
{
    stop(data, "opreport's XML has no DOCTYPE, and one is not accepted");
}

static void parse(Reader *reader)
{
    Passage *passage = reader->passage;
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);
    bool is_sound = true;
    for (const Line *line; is_sound && (line = lines_peek(passage->lines, 0));) {
        /* The "> >" of a name that was wrapped is no quoting. */
        const char *text = skip_blanks(
            line->quotes > passage->quotes && !passage->quotes ? line->quoted : line->text);
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        reader->line = line->number;
        is_sound = XML_Parse(reader->parser, valid, strlen(valid), XML_FALSE) == XML_STATUS_OK &&
                   XML_Parse(reader->parser, "\n", 1, XML_FALSE) == XML_STATUS_OK;
        lines_skip(passage->lines, 1);
    }
    if (reader->is_complete)
        return;
    const char *cause =
        is_sound ? "it is cut short" : XML_ErrorString(XML_GetErrorCode(reader->parser));
    if (!passage->rows)
        passage_fail(passage, reader->line, "cannot read the XML: %s", cause);
    passage_diagnose(passage, SEVERITY_LOSS,
                     "line %" PRIu64 ": cannot read the rest of the XML: %s", reader->line, cause);
}

static bool add_count(Reader *reader, const Scope *scope, const Location *location,
                      uint64_t samples, bool is_elided)
{
    uint64_t name = scope->class;
    uint32_t id = interner_find(&reader->classes, &name, sizeof name);
    ClassData class = id == NOT_INTERNED ? (ClassData){.cpu = UNKNOWN_ID}
                                         : *(ClassData *)interner_item(&reader->classes, id);
    if (class.counter >= MAX(reader->counters->len, 1))
        return false;
    CountColumn column = {reader->events[class.counter], class.cpu, scope->thread};
    Passage *passage = reader->passage;
    if (is_elided)
        passage_elide(passage, column.event,
                      passage_amount(passage, samples,
                                     profile_event(passage->profile, column.event)->interval));
    else
        column_add(passage, &column, scope->thread.comm, location, samples);
    return true;
}

static int by_detail(const void *left, const void *right)
{
    const Scope *a = left, *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    if (a->class != b->class)
        return a->class < b->class ? -1 : 1;
    return (a->detail > b->detail) - (a->detail < b->detail);
}

static guint find_detail(const GArray *details, const Scope *wanted)
{
    guint low = 0, high = details->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (by_detail(&g_array_index(details, ScopeCount, middle), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A detail that has been added is left with no samples, which ends any other symbol's run. */
static void add_symbol(Reader *reader, const ScopeCount *counted)
{
    const Location *data = &symbol_data(reader, counted->scope.id)->location;
    Location whole = {.module = counted->scope.module, .symbol = data->symbol};
    Scope first = counted->scope, last = counted->scope;
    first.detail = first.first_detail;
    last.detail = last.last_detail;
    uint64_t left = counted->samples;
    for (guint i = find_detail(reader->detail_counts, &first); i < reader->detail_counts->len;
         i++) {
        ScopeCount *detail = &g_array_index(reader->detail_counts, ScopeCount, i);
        if (by_detail(detail, &last) > 0 || !detail->samples || detail->samples > left)
            break;
        Location location = detail->scope.location;
        location.module = whole.module;
        location.symbol = whole.symbol;
        location.file = location.file || !location.line ? location.file : data->file;
        add_count(reader, &counted->scope, &location, detail->samples, false);
        left -= detail->samples;
        detail->samples = 0;
    }
    if (first.detail == NONE) {
        whole.file = data->file;
        whole.line = data->line;
    }
    if (!add_count(reader, &counted->scope, &whole, left, false))
        passage_unreadable(reader->passage, reader->line,
                           "a count of an event that was not set up");
}

typedef struct {
    Thread thread;
    ModuleId module;
    StringId class;
    uint64_t samples; /* in its symbols */
} ImageSum;

static ImageSum *image_sum(Interner *sums, const Scope *scope)
{
    return interner_get(sums, &(ImageSum){scope->thread, scope->module, scope->class},
                        offsetof(ImageSum, samples));
}

/* An image has more samples than its symbols when a threshold has left some of them out. */
static void add_counts(Reader *reader)
{
    g_auto(Interner) sums;
    interner_init(&sums, offsetof(ImageSum, samples), sizeof(ImageSum));
    g_array_sort(reader->detail_counts, by_detail);
    for (guint i = 0; i < reader->symbol_counts->len; i++) {
        const ScopeCount *counted = &g_array_index(reader->symbol_counts, ScopeCount, i);
        add_symbol(reader, counted);
        image_sum(&sums, &counted->scope)->samples += counted->samples;
    }
    for (guint i = 0; i < reader->image_counts->len; i++) {
        const ScopeCount *counted = &g_array_index(reader->image_counts, ScopeCount, i);
        ImageSum *sum = image_sum(&sums, &counted->scope);
        uint64_t shown = MIN(sum->samples, counted->samples);
        sum->samples -= shown;
        add_count(reader, &counted->scope, &(Location){.module = counted->scope.module},
                  counted->samples - shown, reader->symbol_counts->len);
    }
}

static void list_code(Reader *reader)
{
    Profile *profile = reader->passage->profile;
    for (uint32_t i = 0; i < reader->symbols.count; i++) {
        const SymbolData *symbol = interner_item(&reader->symbols, i);
        g_autoptr(GBytes) code = symbol->code;
        if (!code || !symbol->module || !symbol->location.flags)
            continue;
        size_t size;
        const void *bytes = g_bytes_get_data(code, &size);
        Snapshot *listing = profile_snapshot(profile, symbol->module);
        snapshot_add(listing, FACT_FUNCTION,
                     (Fact){symbol->location.position, size,
                            profile_string(profile, symbol->location.symbol)});
        snapshot_add_code(listing, symbol->location.position, bytes, size);
    }
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = profile_location(profile, i);
        Snapshot *listing = profile_module(profile, location->module)->snapshot;
        if (listing && location->flags && location->file)
            snapshot_add(listing, FACT_LINE,
                         (Fact){location->position, 1,
                                .context = profile_string(profile, location->file),
                                .number = location->line});
    }
}

static Start xml_start_at(Lines *lines, size_t ahead)
{
    const char *text = skip_blanks(lines_peek(lines, ahead)->text);
    const Line *next;
    if (*text != '<')
        return START_NONE;
    if (g_str_has_prefix(text, "<?xml") && !strstr(text, "<profile") &&
        (next = lines_peek(lines, ahead + 1)))
        text = next->text;
    return (strstr(text, "<profile ") && strstr(text, "schemaversion")) ||
                   strstr(text, "<!DOCTYPE profile")
               ? START_HEADING
               : START_NONE;
}

static void read_xml(Passage *passage)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    g_autoptr(GArray) image_counts = g_array_new(FALSE, FALSE, sizeof(ScopeCount));
    g_autoptr(GArray) symbol_counts = g_array_new(FALSE, FALSE, sizeof(ScopeCount));
    g_autoptr(GArray) detail_counts = g_array_new(FALSE, FALSE, sizeof(ScopeCount));
    Reader reader = {
        .passage = passage,
        .parser = XML_ParserCreate("UTF-8"),
        .scopes[0].thread = {UNKNOWN_ID, UNKNOWN_ID},
        .text = text,
        .counters = counters,
        .image_counts = image_counts,
        .symbol_counts = symbol_counts,
        .detail_counts = detail_counts,
    };
    interner_init(&reader.classes, sizeof(uint64_t), sizeof(ClassData));
    interner_init(&reader.symbols, sizeof(int64_t), sizeof(SymbolData));
    parse(&reader);
    g_autofree EventId *events = reader.events = g_new0(EventId, counters->len + 1);
    counters_identify(passage, (const Counter *)counters->data, counters->len, events);
    if (!counters->len)
        passage_event(passage, word_of(""), false);
    add_counts(&reader);
    list_code(&reader);
    passage->profile->origin.architecture =
        architecture_of_cpu(passage->profile->origin.cpu, &reader.clues);
    interner_clear(&reader.symbols);
    interner_clear(&reader.classes);
    XML_ParserFree(reader.parser);
}

const TextFormat opreport_xml_format = {"opreport --xml", xml_start_at, read_xml};
