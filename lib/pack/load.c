/* From a pack's rows to a profile. */
#include "base/error.h"
#include "base/file.h"
#include "pack/database.h"
#include "profile/details.h"
#include "profile/merge.h"

#include <xxhash.h>

typedef struct {
    const PackRows *pack;
    Profile *profile; /* keeps everything, so that each row's id is its index */
    uint64_t identity;
    uint32_t frames_used;
    uint64_t code_used;
} Loader;

/* Each adds one row, and returns the id that it got, or NOT_INTERNED. */
typedef uint32_t AddRow(Loader *loader, const void *row, uint32_t index);

static uint32_t add_warning(Loader *loader, const void *row, uint32_t index)
{
    const Diagnostic *warning = row;
    diagnose(loader->profile->diagnostics, warning->severity, "%s", warning->text ?: "");
    return index;
}

static uint32_t add_event(Loader *loader, const void *row, uint32_t index)
{
    return index < MOST_EVENTS ? profile_add_event(loader->profile, row) : NOT_INTERNED;
}

static uint32_t add_module(Loader *loader, const void *row, uint32_t index)
{
    const ModuleRow *stored = row;
    Module module = stored->module;
    module.build_id = build_id_parse(stored->build_id);
    /* Only a build id shows that two packs speak of the same code. */
    if (stored->has_snapshot)
        module.pack = module.build_id.size ? 1 : MAX(loader->identity + index, 1);
    /* The searches for files count on a path. */
    if (!module.path && module.kind != MODULE_UNKNOWN && module.kind != MODULE_ANONYMOUS &&
        module.kind != MODULE_LINKED)
        return NOT_INTERNED;
    ModuleId id = profile_add_module(loader->profile, &module);
    if (stored->has_snapshot) {
        Snapshot *snapshot = profile_snapshot(loader->profile, id);
        snapshot->status = MAX(stored->snapshot.status, IMAGE_ASSUMED);
        snapshot->machine = stored->snapshot.machine;
        snapshot->big_endian = stored->snapshot.big_endian;
    }
    return id;
}

static uint32_t add_thread(Loader *loader, const void *row, G_GNUC_UNUSED uint32_t index)
{
    return profile_add_thread(loader->profile, *(const Thread *)row);
}

static uint32_t add_location(Loader *loader, const void *row, G_GNUC_UNUSED uint32_t index)
{
    return profile_add_location(loader->profile, row);
}

static uint32_t add_stack(Loader *loader, const void *row, G_GNUC_UNUSED uint32_t index)
{
    const StackRow *stack = row;
    if (stack->depth > loader->pack->rows[RELATION_FRAMES]->len - loader->frames_used)
        return NOT_INTERNED;
    const LocationId *frames =
        stack->depth ? pack_row(loader->pack, RELATION_FRAMES, loader->frames_used) : NULL;
    loader->frames_used += stack->depth;
    return profile_add_stack(loader->profile, (Stack){frames, stack->depth, stack->flags});
}

static uint32_t add_access(Loader *loader, const void *row, G_GNUC_UNUSED uint32_t index)
{
    return profile_add_access(loader->profile, row);
}

static uint32_t add_hold(Loader *loader, const void *row, uint32_t index)
{
    const Hold *hold = row;
    return hold->awaited < MAX(index, 1) ? profile_add_hold(loader->profile, hold) : NOT_INTERNED;
}

static uint32_t add_fact(Loader *loader, const void *row, uint32_t index)
{
    const FactRow *stored = row;
    const Fact *fact = &stored->fact;
    Snapshot *snapshot = profile_module(loader->profile, stored->module)->snapshot;
    if (!snapshot || fact->size > UINT64_MAX - fact->address)
        return NOT_INTERNED;
    if (stored->kind != FACT_CODE) {
        snapshot_add(snapshot, stored->kind, *fact);
        return index;
    }
    if (!fact->size || fact->size > loader->pack->rows[RELATION_CODE]->len - loader->code_used)
        return NOT_INTERNED;
    snapshot_add_code(snapshot, fact->address,
                      pack_row(loader->pack, RELATION_CODE, loader->code_used), fact->size);
    loader->code_used += fact->size;
    return index;
}

static bool load_rows(Loader *loader, GError **error)
{
    static AddRow *const adders[RELATION_COUNT] = {
        [RELATION_WARNINGS] = add_warning,   [RELATION_EVENTS] = add_event,
        [RELATION_MODULES] = add_module,     [RELATION_THREADS] = add_thread,
        [RELATION_LOCATIONS] = add_location, [RELATION_STACKS] = add_stack,
        [RELATION_ACCESSES] = add_access,    [RELATION_FACTS] = add_fact,
        [RELATION_HOLDS] = add_hold,
    };
    for (RelationId id = 0; id < RELATION_COUNT; id++)
        for (uint32_t index = 0; adders[id] && index < loader->pack->rows[id]->len; index++)
            if (adders[id](loader, pack_row(loader->pack, id, index), index) != index)
                return failure(error, "the pack is damaged, in row %u of its %s", index,
                               pack_relations[id].name);
    return loader->pack->rows[RELATION_ORIGIN]->len == 1 ||
           failure(error, "the pack is damaged: it has no origin");
}

static void load_origin(Profile *profile, OriginRow row)
{
    row.origin.name = profile->origin.name;
    for (const Attribute *attribute = pack_relations[RELATION_ORIGIN].attributes; attribute->name;
         attribute++)
        if (attribute->type == VALUE_TEXT)
            *attribute_text(attribute, &row) =
                string_pool_keep(profile->strings, *attribute_text(attribute, &row));
    profile->origin = row.origin;
    profile->origin.interval = profile->kept & KEEP_TIME ? row.origin.interval : 0;
    profile->lost.samples = row.lost.samples;
    profile->lost.accesses += row.lost.accesses;
    profile->lost.has_lost_locks |= row.lost.has_lost_locks;
}

/* Differs between packs whose code does. */
static uint64_t identity_of(const PackRows *pack)
{
    uint64_t hash = XXH3_64bits(pack->rows[RELATION_CODE]->data, pack->rows[RELATION_CODE]->len);
    for (guint i = 0; i < pack->rows[RELATION_FACTS]->len; i++) {
        const Fact *fact = &((const FactRow *)pack_row(pack, RELATION_FACTS, i))->fact;
        hash = XXH3_64bits_withSeed(fact->name, fact->name ? strlen(fact->name) : 0,
                                    hash + fact->address);
    }
    return hash;
}

static const OriginRow *origin_of(const PackRows *pack)
{
    return pack_row(pack, RELATION_ORIGIN, 0);
}

/* As from a recording. A wait goes by its stack, or for want of one by its thread. */
static Keep more_to_keep(const PackRows *pack, const Profile *whole, PackRequest request)
{
    bool has_waits = false, waits_have_stacks = false;
    for (guint i = 0; i < pack->rows[RELATION_COUNTS]->len; i++) {
        const SampleKey *key = pack_row(pack, RELATION_COUNTS, i);
        bool is_wait = profile_event(whole, key->event)->kind == EVENT_WAIT;
        has_waits |= is_wait;
        waits_have_stacks |= is_wait && key->stack;
    }
    bool has_data = origin_of(pack)->origin.has_registers || whole->accesses.count > 1;
    bool is_small = !origin_of(pack)->detail_parts;
    return (has_waits ? KEEP_STACK | KEEP_CALLER : 0) |
           (has_waits && !waits_have_stacks ? KEEP_COMM | KEEP_TID : 0) |
           (has_waits || has_data || is_small ? request.keep_for_locks : 0) |
           (has_data || is_small ? request.keep_for_causes : 0);
}

/* Either the details or their sums. */
static bool add_counts(Merge *merge, const PackRows *pack, DatabaseReader *reader,
                       bool needs_details, GError **error)
{
    uint32_t parts = needs_details ? origin_of(pack)->detail_parts : 0;
    for (guint i = 0; i < pack->rows[RELATION_COUNTS]->len; i++)
        if (!parts || !count_has_details(pack_row(pack, RELATION_COUNTS, i)))
            merge_add_count(merge, pack_row(pack, RELATION_COUNTS, i));
    for (uint32_t part = 0; part < parts; part++) {
        if (!database_read_details(reader, part, error))
            return false;
        for (guint i = 0; i < pack->rows[RELATION_DETAILS]->len; i++)
            merge_add_count(merge, pack_row(pack, RELATION_DETAILS, i));
    }
    return true;
}

bool pack_load(const uint8_t *bytes, size_t size, PackRequest request, Profile *profile,
               GError **error)
{
    g_auto(PackRows) pack;
    pack_rows_init(&pack);
    g_autoptr(DatabaseReader) reader = database_read(bytes, size, &pack, error);
    if (!reader)
        return false;
    g_autoptr(Profile) whole = profile_new(KEEP_ALL);
    pack_rows_renumber(&pack, (const char *const *)pack.rows[RELATION_STRINGS]->data,
                       whole->strings);
    if (!load_rows(&(Loader){&pack, whole, identity_of(&pack)}, error))
        return false;
    profile->kept |= more_to_keep(&pack, whole, request);
    bool needs_details =
        request.checks_all || profile->kept & (KEEP_THREADS | KEEP_RUNNERS | KEEP_CPU | KEEP_TIME);
    g_autoptr(Merge) merge = merge_begin(profile, whole);
    load_origin(profile, *origin_of(&pack));
    profile->origin.is_old_pack = pack.version == 1;
    return add_counts(merge, &pack, reader, needs_details, error);
}

bool pack_read(int fd, uint64_t size, PackRequest request, Profile *profile, GError **error)
{
    if (!database_check_size(size, error))
        return false;
    g_autofree uint8_t *bytes = g_malloc(size);
    if (file_read_at(fd, bytes, size, 0) != (ssize_t)size)
        return failure(error, "the pack could not be read to its end");
    return pack_load(bytes, size, request, profile, error);
}
