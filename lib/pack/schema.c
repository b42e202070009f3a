#include "pack/schema.h"

#include "image/image.h"

#include <xxhash.h>

#define FIELD(type, member) offsetof(type, member), sizeof(((type *)0)->member)

static const Attribute strings[] = {{"text", 0, sizeof(char *), VALUE_TEXT}, {NULL}};

static const Attribute origin[] = {
    {"name", FIELD(OriginRow, origin.name), VALUE_TEXT},
    {"format", FIELD(OriginRow, origin.format), VALUE_TEXT},
    {"host", FIELD(OriginRow, origin.host), VALUE_TEXT},
    {"kernel_release", FIELD(OriginRow, origin.kernel_release), VALUE_TEXT},
    {"architecture", FIELD(OriginRow, origin.architecture), VALUE_TEXT},
    {"cpu", FIELD(OriginRow, origin.cpu), VALUE_TEXT},
    {"cpu_id", FIELD(OriginRow, origin.cpu_id), VALUE_TEXT},
    {"cpu_count", FIELD(OriginRow, origin.cpu_count)},
    {"command", FIELD(OriginRow, command), VALUE_TEXT},
    {"run_output", FIELD(OriginRow, origin.run_output), VALUE_TEXT},
    {"written_at", FIELD(OriginRow, origin.written_at), VALUE_SIGNED},
    {"duration", FIELD(OriginRow, origin.duration)},
    {"has_registers", FIELD(OriginRow, origin.has_registers), .largest = true},
    {"has_data_mappings", FIELD(OriginRow, origin.has_data_mappings), .largest = true},
    {"has_stacks", FIELD(OriginRow, origin.has_stacks), .largest = true},
    {"lost_samples", FIELD(OriginRow, lost.samples)},
    {"lost_accesses", FIELD(OriginRow, lost.accesses)},
    {"lock_names", FIELD(OriginRow, origin.lock_names), VALUE_TEXT, .since = 2},
    {"unseen", FIELD(OriginRow, origin.unseen), VALUE_TEXT, .since = 2},
    {"start", FIELD(OriginRow, origin.start), .largest = INT64_MAX / 4, .since = 2},
    {"skipped", FIELD(OriginRow, origin.skipped), .largest = INT64_MAX / 4, .since = 2},
    {"interval", FIELD(OriginRow, origin.interval), .since = 2},
    {"is_sum", FIELD(OriginRow, origin.is_sum), .largest = true, .since = 2},
    {"has_lost_locks", FIELD(OriginRow, lost.has_lost_locks), .largest = true, .since = 3},
    {"detail_parts", FIELD(OriginRow, detail_parts), .since = 3},
    {NULL},
};

static const Attribute warnings[] = {
    {"severity", FIELD(Diagnostic, severity), .largest = SEVERITY_LOSS},
    {"text", FIELD(Diagnostic, text), VALUE_TEXT},
    {NULL},
};

static const Attribute events[] = {
    {"name", FIELD(Event, name), VALUE_TEXT},
    {"description", FIELD(Event, description), VALUE_TEXT},
    {"kind", FIELD(Event, kind), .largest = EVENT_HOLDING},
    {"shares_only", FIELD(Event, shares_only), .largest = true},
    {"in_nanoseconds", FIELD(Event, in_nanoseconds), .largest = true},
    {"frequency", FIELD(Event, frequency)},
    {"interval", FIELD(Event, interval)},
    {"elided_samples", FIELD(Event, elided_samples)},
    {"elided_period", FIELD(Event, elided_period)},
    {"is_helper", FIELD(Event, is_helper), .largest = true, .since = 2},
    {"throttled_period", FIELD(Event, throttled_period), .since = 2},
    {NULL},
};

static const Attribute modules[] = {
    {"name", FIELD(ModuleRow, module.name), VALUE_TEXT},
    {"path", FIELD(ModuleRow, module.path), VALUE_TEXT},
    {"build_id", FIELD(ModuleRow, build_id), VALUE_TEXT},
    {"kind", FIELD(ModuleRow, module.kind), .largest = MODULE_LINKED},
    {"inode", FIELD(ModuleRow, module.inode)},
    {"extent", FIELD(ModuleRow, module.extent)},
    {"pid", FIELD(ModuleRow, module.pid), VALUE_SIGNED},
    {"anchor", FIELD(ModuleRow, module.anchor), VALUE_TEXT},
    {"start", FIELD(ModuleRow, module.start)},
    {"is_program", FIELD(ModuleRow, module.is_program), .largest = true},
    {"has_facts", FIELD(ModuleRow, has_snapshot), .largest = true},
    {"status", FIELD(ModuleRow, snapshot.status), .largest = IMAGE_LISTED},
    {"machine", FIELD(ModuleRow, snapshot.machine), .largest = MACHINE_PPC64},
    {"big_endian", FIELD(ModuleRow, snapshot.big_endian), .largest = true},
    {NULL},
};

static const Attribute threads[] = {
    {"pid", FIELD(Thread, pid), VALUE_SIGNED},
    {"tid", FIELD(Thread, tid), VALUE_SIGNED},
    {"comm", FIELD(Thread, comm), VALUE_ID, RELATION_STRINGS},
    {"role", FIELD(Thread, role), VALUE_ID, RELATION_STRINGS, .since = 2},
    {NULL},
};

static const Attribute locations[] = {
    {"module", FIELD(Location, module), VALUE_ID, RELATION_MODULES},
    {"position", FIELD(Location, position)},
    {"flags", FIELD(Location, flags)},
    {"symbol", FIELD(Location, symbol), VALUE_ID, RELATION_STRINGS},
    {"file", FIELD(Location, file), VALUE_ID, RELATION_STRINGS},
    {"line", FIELD(Location, line)},
    {NULL},
};

static const Attribute frames[] = {
    {"location", 0, sizeof(LocationId), VALUE_ID, RELATION_LOCATIONS}, {NULL}};

static const Attribute stacks[] = {
    {"depth", FIELD(StackRow, depth), .largest = MOST_FRAMES},
    {"flags", FIELD(StackRow, flags), .largest = UINT16_MAX},
    {NULL},
};

static const Attribute accesses[] = {
    {"kind", FIELD(Access, kind), .largest = MEMORY_KERNEL},
    {"address", FIELD(Access, address)},
    {"owner", FIELD(Access, owner)},
    {"module", FIELD(Access, module), VALUE_ID, RELATION_MODULES},
    {"mapping", FIELD(Access, mapping), VALUE_ID, RELATION_STRINGS},
    {"flags", FIELD(Access, flags)},
    {"size", FIELD(Access, size)},
    {"bias", FIELD(Access, bias)},
    {"word_offset", FIELD(Access, word_offset), VALUE_SIGNED},
    {NULL},
};

static const Attribute holds[] = {
    {"word", FIELD(Hold, word), VALUE_ID, RELATION_ACCESSES, .since = 2},
    {"lock", FIELD(Hold, lock), VALUE_ID, RELATION_STRINGS, .since = 2},
    {"family", FIELD(Hold, family), VALUE_ID, RELATION_STRINGS, .since = 2},
    {"holder", FIELD(Hold, holder), VALUE_ID, RELATION_STRINGS, .since = 2},
    {"awaited", FIELD(Hold, awaited), .since = 2},
    {"place", FIELD(Hold, place), VALUE_ID, RELATION_STRINGS, .since = 2},
    {"state", FIELD(Hold, state), .largest = HOLDER_WAITING, .since = 2},
    {"flags", FIELD(Hold, flags), .since = 2},
    {NULL},
};

static const Attribute counts[] = {
    {"event", FIELD(Count, key.event), VALUE_ID, RELATION_EVENTS},
    {"thread", FIELD(Count, key.thread), VALUE_ID, RELATION_THREADS},
    {"cpu", FIELD(Count, key.cpu), VALUE_SIGNED},
    {"location", FIELD(Count, key.location), VALUE_ID, RELATION_LOCATIONS},
    {"stack", FIELD(Count, key.stack), VALUE_ID, RELATION_STACKS},
    {"access", FIELD(Count, key.access), VALUE_ID, RELATION_ACCESSES},
    {"level", FIELD(Count, key.level), VALUE_ID, RELATION_STRINGS},
    {"flags", FIELD(Count, key.flags)},
    {"samples", FIELD(Count, amount.samples)},
    {"period", FIELD(Count, amount.period)},
    {"weight", FIELD(Count, amount.weight)},
    {"time", FIELD(Count, key.time), VALUE_RISING, .since = 2},
    {"hold", FIELD(Count, key.hold), VALUE_ID, RELATION_HOLDS, .since = 2},
    {NULL},
};

static const Attribute details[] = {
    {"event", FIELD(Count, key.event), VALUE_ID, RELATION_EVENTS},
    {"thread", FIELD(Count, key.thread), VALUE_ID, RELATION_THREADS},
    {"cpu", FIELD(Count, key.cpu), VALUE_SIGNED},
    {"location", FIELD(Count, key.location), VALUE_ID, RELATION_LOCATIONS},
    {"stack", FIELD(Count, key.stack), VALUE_ID, RELATION_STACKS},
    {"flags", FIELD(Count, key.flags)},
    {"samples", FIELD(Count, amount.samples)},
    {"period", FIELD(Count, amount.period)},
    {"weight", FIELD(Count, amount.weight)},
    {"time", FIELD(Count, key.time), VALUE_RISING},
    {"hold", FIELD(Count, key.hold), VALUE_ID, RELATION_HOLDS},
    {NULL},
};

static const Attribute code[] = {{"byte", 0, sizeof(uint8_t)}, {NULL}};

static const Attribute facts[] = {
    {"module", FIELD(FactRow, module), VALUE_ID, RELATION_MODULES},
    {"kind", FIELD(FactRow, kind), .largest = FACT_KINDS - 1},
    {"address", FIELD(FactRow, fact.address), VALUE_RISING},
    {"size", FIELD(FactRow, fact.size)},
    {"name", FIELD(FactRow, fact.name), VALUE_TEXT},
    {"context", FIELD(FactRow, fact.context), VALUE_TEXT},
    {"text", FIELD(FactRow, fact.text), VALUE_TEXT},
    {"number", FIELD(FactRow, fact.number), VALUE_RISING},
    {NULL},
};

const Relation pack_relations[RELATION_COUNT] = {
    [RELATION_STRINGS] = {"strings", sizeof(char *), false, strings},
    [RELATION_ORIGIN] = {"origin", sizeof(OriginRow), false, origin},
    [RELATION_WARNINGS] = {"warnings", sizeof(Diagnostic), false, warnings},
    [RELATION_EVENTS] = {"events", sizeof(Event), false, events},
    [RELATION_MODULES] = {"modules", sizeof(ModuleRow), false, modules},
    [RELATION_THREADS] = {"threads", sizeof(Thread), true, threads},
    [RELATION_LOCATIONS] = {"locations", sizeof(Location), true, locations},
    [RELATION_FRAMES] = {"frames", sizeof(LocationId), true, frames},
    [RELATION_STACKS] = {"stacks", sizeof(StackRow), true, stacks},
    [RELATION_ACCESSES] = {"accesses", sizeof(Access), true, accesses},
    [RELATION_HOLDS] = {"holds", sizeof(Hold), true, holds},
    [RELATION_COUNTS] = {"counts", sizeof(Count), true, counts},
    [RELATION_CODE] = {"code", sizeof(uint8_t), true, code},
    [RELATION_FACTS] = {"facts", sizeof(FactRow), true, facts},
    [RELATION_DETAILS] = {"details", sizeof(Count), true, details},
};

/* Stored packs hold these numbers, so new values may only be added after them. */
G_STATIC_ASSERT(SEVERITY_LOSS == 2 && EVENT_HOLDING == 6 && MODULE_LINKED == 6 &&
                IMAGE_LISTED == 4);
G_STATIC_ASSERT(MACHINE_PPC64 == 4 && MEMORY_KERNEL == 5 && FACT_EMBEDDED == 14 &&
                HOLDER_WAITING == 6);

void pack_rows_init(PackRows *pack)
{
    pack->version = PACK_VERSION;
    pack->strings = string_pool_new();
    for (RelationId id = 0; id < RELATION_COUNT; id++)
        pack->rows[id] = g_array_new(FALSE, TRUE, pack_relations[id].row_size);
}

void pack_rows_clear(PackRows *pack)
{
    for (RelationId id = 0; id < RELATION_COUNT; id++)
        g_array_unref(pack->rows[id]);
    string_pool_free(pack->strings);
}

void pack_rows_renumber(PackRows *pack, const char *const *texts, StringPool *pool)
{
    for (RelationId id = 0; id < RELATION_COUNT; id++) {
        for (const Attribute *attribute = pack_relations[id].attributes; attribute->name;
             attribute++) {
            bool is_string = attribute->type == VALUE_ID && attribute->target == RELATION_STRINGS;
            for (guint i = 0; is_string && i < pack->rows[id]->len; i++) {
                void *row = pack_row(pack, id, i);
                attribute_set(attribute, row,
                              string_pool_id(pool, texts[attribute_get(attribute, row)]));
            }
        }
    }
}

static uint64_t checksum_row(uint64_t sum, const Relation *relation, uint32_t version, void *row)
{
    for (const Attribute *attribute = relation->attributes; attribute_exists(attribute, version);
         attribute++) {
        if (attribute->type == VALUE_TEXT) {
            const char *text = *attribute_text(attribute, row);
            sum = XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, sum);
        } else {
            uint64_t number = GUINT64_TO_LE(attribute_get(attribute, row));
            sum = XXH3_64bits_withSeed(&number, sizeof number, sum);
        }
    }
    return sum;
}

uint64_t pack_rows_checksum(const PackRows *pack)
{
    uint64_t sum = 0;
    for (RelationId id = 0; id < RELATION_COUNT; id++)
        for (guint i = 0; !pack_relations[id].is_bulk && i < pack->rows[id]->len; i++)
            sum = checksum_row(sum, &pack_relations[id], pack->version, pack_row(pack, id, i));
    return sum;
}

uint64_t attribute_get(const Attribute *attribute, const void *row)
{
    const void *field = (const char *)row + attribute->offset;
    switch (attribute->size) {
    case sizeof(uint8_t):
        return *(const uint8_t *)field;
    case sizeof(uint16_t):
        return attribute->type == VALUE_SIGNED ? (uint64_t)(*(const int16_t *)field)
                                               : *(const uint16_t *)field;
    case sizeof(uint32_t):
        return attribute->type == VALUE_SIGNED ? (uint64_t)(*(const int32_t *)field)
                                               : *(const uint32_t *)field;
    default:
        return *(const uint64_t *)field;
    }
}

void attribute_set(const Attribute *attribute, void *row, uint64_t value)
{
    void *field = (char *)row + attribute->offset;
    switch (attribute->size) {
    case sizeof(uint8_t):
        *(uint8_t *)field = (uint8_t)value;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)field = (uint16_t)value;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)field = (uint32_t)value;
        break;
    default:
        *(uint64_t *)field = value;
    }
}
