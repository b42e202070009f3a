#include "profile/profile.h"

#include "profile/details.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Stacks are told apart by a 128-bit hash, which saves comparing their frames. */
typedef struct {
    XXH128_hash_t key;
    uint32_t first;
    uint16_t depth;
    uint16_t flags;
} StoredStack;

static void module_free(void *data)
{
    Module *module = data;
    snapshot_free(module->snapshot);
    g_free(module);
}

static void add_unknowns(Profile *profile)
{
    profile_add_thread(profile, (Thread){.pid = UNKNOWN_ID, .tid = UNKNOWN_ID});
    profile_add_module(profile, &(Module){.name = "[unknown]"});
    profile_add_location(profile, &(Location){0});
    interner_add(&profile->stacks, &(XXH128_hash_t){0}, sizeof(XXH128_hash_t));
    interner_add(&profile->accesses, &(Access){0}, sizeof(Access));
    profile_add_hold(profile, &(Hold){0});
    interner_add(&profile->moment_keys, &(SampleKey){0}, sizeof(SampleKey));
}

Profile *profile_new(Keep kept)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .kept = kept,
        .window = {0, UINT64_MAX},
        .diagnostics = diagnostics_new(),
        .strings = string_pool_new(),
        .events = g_ptr_array_new_with_free_func(g_free),
        .modules = g_ptr_array_new_with_free_func(module_free),
        .module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .frames = g_array_sized_new(FALSE, FALSE, sizeof(LocationId), 1),
    };
    interner_init(&profile->threads, sizeof(Thread), sizeof(Thread));
    interner_init(&profile->locations, sizeof(Location), sizeof(Location));
    interner_init(&profile->stacks, sizeof(XXH128_hash_t), sizeof(StoredStack));
    interner_init(&profile->accesses, sizeof(Access), sizeof(Access));
    interner_init(&profile->holds, sizeof(Hold), sizeof(Hold));
    interner_init(&profile->counts, sizeof(SampleKey), sizeof(Count));
    interner_init(&profile->moment_keys, sizeof(SampleKey), sizeof(SampleKey));
    add_unknowns(profile);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    interner_clear(&profile->moment_keys);
    g_clear_pointer(&profile->moments, g_ptr_array_unref);
    details_free(profile->details);
    interner_clear(&profile->counts);
    interner_clear(&profile->holds);
    interner_clear(&profile->accesses);
    interner_clear(&profile->stacks);
    interner_clear(&profile->locations);
    interner_clear(&profile->threads);
    g_array_unref(profile->frames);
    g_hash_table_unref(profile->module_ids);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->events);
    string_pool_free(profile->strings);
    diagnostics_free(profile->diagnostics);
    g_free(profile);
}

EventId profile_add_event(Profile *profile, const Event *event)
{
    const char *name = string_pool_keep(profile->strings, event->name ? event->name : "");
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->name == name)
            return id;
    Event *copy = g_memdup2(event, sizeof *event);
    copy->name = name;
    copy->description = string_pool_keep(profile->strings, event->description);
    g_ptr_array_add(profile->events, copy);
    return profile->events->len - 1;
}

ThreadId profile_add_thread(Profile *profile, Thread thread)
{
    Thread kept = {
        .pid = profile->kept & (KEEP_PID | KEEP_RUNNERS) ? thread.pid : UNKNOWN_ID,
        .tid = profile->kept & (KEEP_TID | KEEP_RUNNERS) ? thread.tid : UNKNOWN_ID,
        .comm = profile->kept & KEEP_COMM ? thread.comm : 0,
        .role = profile->kept & KEEP_COMM ? thread.role : 0,
    };
    return interner_add(&profile->threads, &kept, sizeof kept);
}

/* Two builds that were at one path in turn are two modules. */
static char *module_identity(const Module *module)
{
    return g_strdup_printf("%d %d %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %s\n%s", module->kind,
                           module->pid, build_id_text(&module->build_id).text, module->inode,
                           module->start, module->pack, module->name ? module->name : "",
                           module->path ? module->path : "");
}

ModuleId profile_add_module(Profile *profile, const Module *module)
{
    g_autofree char *identity = module_identity(module);
    void *known;
    if (g_hash_table_lookup_extended(profile->module_ids, identity, NULL, &known)) {
        Module *same = profile_module(profile, GPOINTER_TO_UINT(known));
        same->is_program |= module->is_program;
        same->extent = MAX(same->extent, module->extent);
        same->check = MAX(same->check, module->check);
        same->users[1] = module->users[1];
        return GPOINTER_TO_UINT(known);
    }
    Module *copy = g_memdup2(module, sizeof *module);
    copy->name = string_pool_keep(profile->strings, module->name ? module->name : "");
    copy->path = string_pool_keep(profile->strings, module->path);
    copy->anchor = string_pool_keep(profile->strings, module->anchor);
    copy->snapshot = NULL;
    ModuleId id = profile->modules->len;
    g_ptr_array_add(profile->modules, copy);
    g_hash_table_insert(profile->module_ids, g_steal_pointer(&identity), GUINT_TO_POINTER(id));
    return id;
}

Snapshot *profile_snapshot(Profile *profile, ModuleId module)
{
    Module *owner = profile_module(profile, module);
    if (!owner->snapshot)
        owner->snapshot = snapshot_new();
    return owner->snapshot;
}

static Stack kept_part(Keep kept, Stack stack)
{
    if (!(kept & KEEP_STACK)) {
        stack.depth = kept & KEEP_CALLER ? MIN(stack.depth, CALLER_DEPTH) : 0;
        stack.flags &= stack.depth ? STACK_FRAME_POINTERS : 0;
    } else if (stack.depth > MOST_FRAMES) {
        stack.depth = MOST_FRAMES;
        stack.flags |= STACK_CUT_SHORT;
    }
    return stack;
}

StackId profile_add_stack(Profile *profile, Stack stack)
{
    stack = kept_part(profile->kept, stack);
    if (!stack.depth && !stack.flags)
        return 0;
    XXH128_hash_t key =
        XXH3_128bits_withSeed(stack.frames, stack.depth * sizeof(LocationId), stack.flags);
    uint32_t known = profile->stacks.count;
    StackId id = interner_add(&profile->stacks, &key, sizeof key);
    if (id == known) {
        StoredStack *stored = interner_item(&profile->stacks, id);
        *stored = (StoredStack){key, profile->frames->len, stack.depth, stack.flags};
        g_array_append_vals(profile->frames, stack.frames, stack.depth);
    }
    return id;
}

Stack profile_stack(const Profile *profile, StackId id)
{
    const StoredStack *stored = interner_item(&profile->stacks, id);
    return (Stack){&g_array_index(profile->frames, LocationId, stored->first), stored->depth,
                   stored->flags};
}

AccessId profile_add_access(Profile *profile, const Access *access)
{
    return profile->kept & KEEP_ACCESS ? interner_add(&profile->accesses, access, sizeof *access)
                                       : 0;
}

void profile_add_to_count(Profile *profile, uint32_t index, Amount amount)
{
    amount_add(&((Count *)interner_item(&profile->counts, index))->amount, amount);
}

static void drop_unkept(const Profile *profile, SampleKey *key)
{
    if (!(profile->kept & KEEP_CPU))
        key->cpu = UNKNOWN_ID;
    if (!(profile->kept & KEEP_LEVEL))
        key->level = 0;
    if (!(profile->kept & KEEP_TIME))
        key->time = 0;
    if (key->thread && !(profile->kept & KEEP_THREADS) &&
        !event_is_of_running(profile_event(profile, key->event)))
        key->thread = 0;
}

static void start_details(Profile *profile)
{
    g_auto(Interner) all = profile->counts;
    interner_init(&profile->counts, sizeof(SampleKey), sizeof(Count));
    profile->details = details_new();
    for (uint32_t i = 0; i < all.count; i++) {
        Count *count = interner_item(&all, i);
        details_add(profile->details, count, 1);
        profile_add_to_count(
            profile, interner_add(&profile->counts, &count->key, sizeof count->key), count->amount);
    }
}

void profile_add_counts(Profile *profile, Count *counts, size_t size, uint32_t *indexes)
{
    if (G_UNLIKELY(profile->is_for_pack) && !profile->details &&
        profile->counts.count > MOST_DETAILED_COUNTS)
        start_details(profile);
    for (size_t i = 0; i < size; i++)
        drop_unkept(profile, &counts[i].key);
    if (G_UNLIKELY(profile->details))
        details_add(profile->details, counts, size);
    if (size > 1)
        interner_prefetch(&profile->counts, counts, sizeof *counts, size);
    for (size_t i = 0; i < size; i++) {
        indexes[i] = interner_add(&profile->counts, &counts[i].key, sizeof(SampleKey));
        profile_add_to_count(profile, indexes[i], counts[i].amount);
    }
}

void profile_add_count(Profile *profile, SampleKey key, Amount amount)
{
    profile_add_counts(profile, &(Count){key, amount}, 1, &(uint32_t){0});
}

bool module_is_runtime(const Module *module)
{
    static const char *const libraries[] = {"libc.so", "libc-", "libpthread", "libstdc++",
                                            "libc++",  "ld-",   "[vdso"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(module->name, libraries[i]))
            return true;
    return false;
}

bool profile_has_waits(const Profile *profile)
{
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->kind == EVENT_WAIT)
            return true;
    return false;
}

bool profile_find_event(const Profile *profile, const char *name, EventId *id)
{
    for (*id = 0; *id < profile->events->len; ++*id)
        if (g_str_equal(profile_event(profile, *id)->name, name))
            return true;
    return false;
}

Amount profile_total(const Profile *profile, EventId event)
{
    Amount total = {
        .samples = profile_event(profile, event)->elided_samples,
        .period = profile_event(profile, event)->elided_period,
    };
    for (uint32_t i = 0; i < profile->counts.count; i++)
        if (profile_count(profile, i)->key.event == event)
            amount_add(&total, profile_count(profile, i)->amount);
    return total;
}

BuildIdText build_id_text(const BuildId *id)
{
    static const char digits[] = "0123456789abcdef";
    BuildIdText hex = {{0}};
    for (size_t i = 0; i < MIN(id->size, sizeof id->bytes); i++) {
        hex.text[2 * i] = digits[id->bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[id->bytes[i] & 15];
    }
    return hex;
}

BuildId build_id_parse(const char *hex)
{
    BuildId id = {{0}};
    for (; hex && id.size < sizeof id.bytes && g_ascii_isxdigit(hex[0]) && g_ascii_isxdigit(hex[1]);
         hex += 2)
        id.bytes[id.size++] =
            (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]));
    return id;
}
