/* From a profile and its images to a pack's rows. */
#include "base/error.h"
#include "pack/database.h"
#include "pack/take_snapshot.h"
#include "profile/details.h"

static void add_row(PackRows *pack, RelationId relation, const void *row)
{
    g_array_append_vals(pack->rows[relation], row, 1);
}

static void add_address(GArray *addresses, uint64_t address)
{
    g_array_append_val(addresses, address);
}

static GArray *addresses_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

static void interest_clear(void *data)
{
    Interest *interest = data;
    g_array_unref(interest->positions);
    g_array_unref(interest->returns);
    g_array_unref(interest->sampled);
    g_array_unref(interest->data);
}

static void note_locations(const PackContents *contents, Interest *interests)
{
    for (LocationId id = 0; id < contents->profile->locations.count; id++) {
        const Location *location = profile_location(contents->profile, id);
        const Site *site = images_site(contents->images, id);
        if (!site->has_address)
            continue;
        add_address(interests[location->module].positions, location->position - site->is_return);
        if (site->is_return)
            add_address(interests[location->module].returns, site->address);
    }
}

static void note_samples(const PackContents *contents, Interest *interests)
{
    for (guint i = 0; i < contents->hot->len; i++) {
        HotInstruction hot = g_array_index(contents->hot, HotInstruction, i);
        add_address(interests[hot.module].sampled, hot.address);
    }
    for (AccessId id = 0; id < contents->profile->accesses.count; id++) {
        const Access *access = profile_access(contents->profile, id);
        if (access->kind == MEMORY_STATIC)
            add_address(interests[access->module].data, access->address);
    }
}

/* One Interest for each module. */
static GArray *find_interests(const PackContents *contents)
{
    GArray *interests = g_array_new(FALSE, FALSE, sizeof(Interest));
    g_array_set_clear_func(interests, interest_clear);
    for (ModuleId id = 0; id < contents->profile->modules->len; id++)
        g_array_append_vals(
            interests,
            &(Interest){addresses_new(), addresses_new(), addresses_new(), addresses_new()}, 1);
    note_locations(contents, (Interest *)interests->data);
    note_samples(contents, (Interest *)interests->data);
    return interests;
}

static void add_facts(PackRows *pack, ModuleId module, const Snapshot *snapshot)
{
    for (FactKind kind = 0; kind < FACT_KINDS; kind++) {
        for (guint i = 0; i < snapshot->facts[kind]->len; i++) {
            FactRow row = {g_array_index(snapshot->facts[kind], Fact, i), module, kind};
            row.fact.name = string_pool_keep(pack->strings, row.fact.name);
            row.fact.context = string_pool_keep(pack->strings, row.fact.context);
            row.fact.text = string_pool_keep(pack->strings, row.fact.text);
            if (kind == FACT_CODE)
                row.fact.number = 0;
            add_row(pack, RELATION_FACTS, &row);
        }
    }
    g_array_append_vals(pack->rows[RELATION_CODE], snapshot->code->data, snapshot->code->len);
}

static void add_module(PackRows *pack, const PackContents *contents, ModuleId id,
                       const Interest *interest)
{
    const Module *module = profile_module(contents->profile, id);
    bool is_used = interest->positions->len || interest->data->len;
    g_autoptr(Snapshot) snapshot =
        is_used ? take_snapshot(contents->images, id, interest, contents->with_source) : NULL;
    ModuleRow row = {*module, .has_snapshot = snapshot != NULL};
    if (module->build_id.size)
        row.build_id = string_pool_keep(pack->strings, build_id_text(&module->build_id).text);
    if (snapshot) {
        row.snapshot = *snapshot;
        add_facts(pack, id, snapshot);
    }
    add_row(pack, RELATION_MODULES, &row);
}

static void add_warnings(PackRows *pack, const Diagnostics *diagnostics, size_t first)
{
    for (size_t i = first; i < diagnostics_count(diagnostics); i++)
        if (diagnostics_at(diagnostics, i)->severity != SEVERITY_DETAIL)
            add_row(pack, RELATION_WARNINGS, diagnostics_at(diagnostics, i));
}

static void add_origin(PackRows *pack, const Profile *profile, const char *run_output)
{
    OriginRow row = {profile->origin, profile->lost,
                     profile->details ? details_part_count(profile->details) : 0};
    row.origin.run_output = string_pool_keep(pack->strings, run_output);
    add_row(pack, RELATION_ORIGIN, &row);
}

static void add_profile(PackRows *pack, const Profile *profile)
{
    add_warnings(pack, profile->diagnostics, 0);
    for (EventId id = 0; id < profile->events->len; id++)
        add_row(pack, RELATION_EVENTS, profile_event(profile, id));
    for (StackId id = 0; id < profile->stacks.count; id++) {
        Stack stack = profile_stack(profile, id);
        add_row(pack, RELATION_STACKS, &(StackRow){stack.depth, stack.flags});
        g_array_append_vals(pack->rows[RELATION_FRAMES], stack.frames, stack.depth);
    }
    interner_list(&profile->threads, pack->rows[RELATION_THREADS]);
    interner_list(&profile->locations, pack->rows[RELATION_LOCATIONS]);
    interner_list(&profile->accesses, pack->rows[RELATION_ACCESSES]);
    interner_list(&profile->holds, pack->rows[RELATION_HOLDS]);
    interner_list(&profile->counts, pack->rows[RELATION_COUNTS]);
}

static void gather(const PackContents *contents, PackRows *pack)
{
    const Profile *profile = contents->profile;
    g_autoptr(GArray) interests = find_interests(contents);
    add_origin(pack, profile, contents->run_output);
    add_profile(pack, profile);
    /* A missing binary is noticed again when the pack is read, but stale source would not be. */
    size_t warnings_so_far = diagnostics_count(contents->diagnostics);
    for (ModuleId id = 0; id < profile->modules->len; id++)
        add_module(pack, contents, id, &g_array_index(interests, Interest, id));
    add_warnings(pack, contents->diagnostics, warnings_so_far);
    /* Only the strings that rows use are kept: a profile has the path of every mapping. */
    pack_rows_renumber(pack, string_pool_texts(profile->strings), pack->strings);
}

bool pack_write(const PackContents *contents, FILE *stream, uint64_t *size, GError **error)
{
    if (contents->profile->kept != KEEP_ALL)
        return misuse(error, "%s was not opened with the option \"keep-all\", which a pack needs",
                      contents->profile->origin.name);
    g_auto(PackRows) pack;
    pack_rows_init(&pack);
    gather(contents, &pack);
    return image_store_check_files(contents->store, error) &&
           database_write(&pack, contents, stream, size, error);
}
