/* From a pack's rows to a profile. */
#include "base/error.h"
#include "base/file.h"
#include "pack/database.h"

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

static uint32_t add_count(Loader *loader, const void *row, uint32_t index)
{
    const Count *count = row;
    profile_add_count(loader->profile, count->key, count->amount);
    return index;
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
        [RELATION_ACCESSES] = add_access,    [RELATION_COUNTS] = add_count,
        [RELATION_FACTS] = add_fact,         [RELATION_HOLDS] = add_hold,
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
    profile->lost = row.lost;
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

bool pack_load(const uint8_t *bytes, size_t size, Profile *profile, GError **error)
{
    g_auto(PackRows) pack;
    pack_rows_init(&pack);
    if (!database_read(bytes, size, &pack, error))
        return false;
    g_autoptr(Profile) whole = profile_new(KEEP_ALL);
    pack_rows_renumber(&pack, (const char *const *)pack.rows[RELATION_STRINGS]->data,
                       whole->strings);
    if (!load_rows(&(Loader){&pack, whole, identity_of(&pack)}, error))
        return false;
    /* As from a recording: a wait goes by its stack, or for want of one by its thread. */
    for (EventId id = 0; id < whole->events->len; id++)
        if (profile_event(whole, id)->kind == EVENT_WAIT)
            profile->kept |= KEEP_COMM | KEEP_TID | KEEP_STACK | KEEP_CALLER;
    profile_merge(profile, whole);
    load_origin(profile, *(OriginRow *)pack_row(&pack, RELATION_ORIGIN, 0));
    profile->origin.is_old_pack = pack.version == 1;
    return true;
}

bool pack_read(int fd, uint64_t size, Profile *profile, GError **error)
{
    if (!database_check_size(size, error))
        return false;
    g_autofree uint8_t *bytes = g_malloc(size);
    if (file_read_at(fd, bytes, size, 0) != (ssize_t)size)
        return failure(error, "the pack could not be read to its end");
    return pack_load(bytes, size, profile, error);
}
