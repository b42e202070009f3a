#include "compare/digest.h"

#include "analysis/costs.h"
#include "analysis/lock_usage.h"
#include "analysis/selection.h"
#include "base/error.h"
#include "events/twins.h"

#include <inttypes.h>
#include <string.h>

void digest_clear(Digest *digest)
{
    GArray **arrays[] = {&digest->events,       &digest->tallies, &digest->stacks,  &digest->locks,
                         &digest->instructions, &digest->images,  &digest->commands};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(arrays[i], g_array_unref);
    g_clear_pointer(&digest->traits, g_hash_table_unref);
    g_clear_pointer(&digest->diagnostics, diagnostics_free);
}

const ImageUse *digest_image(const Digest *digest, const char *name)
{
    for (size_t i = 0; i < digest->images->len; i++)
        if (g_array_index(digest->images, ImageUse, i).name == name)
            return &g_array_index(digest->images, ImageUse, i);
    return NULL;
}

const EventTotal *digest_event(const Digest *digest, const char *matched)
{
    for (size_t i = 0; digest->is_read && i < digest->events->len; i++)
        if (digest_event_at(digest, i)->matched == matched)
            return digest_event_at(digest, i);
    return NULL;
}

typedef struct {
    const DigestRequest *request;
    Analysis *analysis;
    const Profile *profile;
    Digest *digest;
    EventId *joined; /* by event: the one that it counts as */
} Digester;

static const char *keep(const Digester *digester, const char *text)
{
    return string_pool_keep(digester->request->strings, text);
}

static ModuleId module_of(const Profile *profile, const Count *count)
{
    return profile_location(profile, count->key.location)->module;
}

/* The period of the smallest function that a table lists. */
static double find_cutoff(const Profile *profile, EventId event)
{
    typedef struct {
        uint32_t key[2];
        uint64_t period;
    } Listed;
    g_auto(Interner) listed;
    interner_init(&listed, sizeof(uint32_t[2]), sizeof(Listed));
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        const Location *location = profile_location(profile, count->key.location);
        uint32_t key[] = {location->module, location->symbol};
        if (count->key.event == event && count->amount.period)
            ((Listed *)interner_get(&listed, key, sizeof key))->period += count->amount.period;
    }
    uint64_t least = profile_total(profile, event).period;
    for (uint32_t i = 0; i < listed.count; i++)
        least = MIN(least, ((Listed *)interner_item(&listed, i))->period);
    return least;
}

static void digest_events(const Digester *digester, const Groups *groups)
{
    for (EventId id = 0; id < digester->profile->events->len; id++) {
        EventTotal total = {*profile_event(digester->profile, id), groups->totals[id].samples,
                            groups->totals[id].period};
        total.event.name = keep(digester, *total.event.name ? total.event.name : NAMELESS_EVENT);
        total.event.description = NULL;
        if (total.event.elided_period)
            total.cutoff = find_cutoff(digester->profile, id);
        if (total.event.throttled_period)
            total.throttled = (double)total.event.throttled_period * total.period /
                              (double)MAX(profile_total(digester->profile, id).period, 1);
        g_array_append_val(digester->digest->events, total);
    }
}

/* The scheduler moves work between kinds of core, which must not look like a change in its cost. */
static void join_twins(const Digester *digester, const Groups *groups)
{
    const Profile *profile = digester->profile;
    const Filters *filters = &digester->request->query->filters;
    g_auto(Twins) twins = twins_find(profile, groups->totals);
    for (EventId id = 0; id < profile->events->len; id++) {
        EventId leader = twins.leaders[id], namesake;
        g_autofree char *name = twins_name(profile_event(profile, leader));
        bool joins = id != leader && !profile_find_event(profile, name, &namesake) &&
                     filters_choose_event(filters, profile, profile_event(profile, id)) &&
                     filters_choose_event(filters, profile, profile_event(profile, leader));
        digester->joined[id] = joins ? leader : id;
        if (!joins)
            continue;
        EventTotal *own = digest_event_at(digester->digest, id);
        EventTotal *sum = digest_event_at(digester->digest, leader);
        sum->event.name = keep(digester, name);
        sum->samples += own->samples;
        sum->period += own->period;
        sum->cutoff += own->cutoff;
        sum->throttled += own->throttled;
        own->samples = own->period = own->throttled = 0;
    }
}

static const char **frames_of(const Digester *digester, const Group *group)
{
    Frames stack =
        key_frames(digester->analysis, digester->request->query, &group->heaviest, SIZE_MAX);
    const char **names = g_new0(const char *, stack.depth + 1);
    for (size_t i = 0; i < stack.depth; i++)
        names[stack.depth - 1 - i] = keep(digester, frame_name(stack.frames[i], digester->profile));
    return names;
}

static const LockTraits *traits_of(const Digester *digester, const Group *group)
{
    enum { PAGE_SIZE = 4096 };
    LockId lock = locks_identify(digester->analysis->locks, &group->heaviest.count->key,
                                 group->heaviest.suspect);
    const char *label = keep(digester, lock.row->label);
    LockTraits *traits = g_hash_table_lookup(digester->digest->traits, label);
    if (traits)
        return traits;
    size_t count = lock.row->takers ? g_strv_length((char **)lock.row->takers) : 0;
    traits = g_malloc(sizeof *traits + count * sizeof(char *));
    *traits = (LockTraits){label, keep(digester, lock.row->family->name), lock.row->is_named,
                           lock.word ? lock.word->address % PAGE_SIZE : PAGE_SIZE, count};
    for (size_t i = 0; i < count; i++)
        traits->takers[i] = naming_function(digester->request->naming, lock.row->takers[i]);
    g_hash_table_insert(digester->digest->traits, (char *)label, traits);
    return traits;
}

static void tally_clear(void *tally)
{
    g_free(((Tally *)tally)->frames);
}

static GArray *tallies_of(const Digester *digester, const Groups *groups)
{
    GArray *tallies = g_array_new(FALSE, FALSE, sizeof(Tally));
    g_array_set_clear_func(tallies, tally_clear);
    for (size_t i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        const Suspect *suspect = group->heaviest.suspect;
        const char *image =
            key_image.value(digester->analysis, digester->request->query, &group->heaviest);
        Tally tally = {
            .event = digester->joined[group->event],
            .image = keep(digester, image),
            .samples = sum_value(group->samples),
            .period = sum_value(group->period),
        };
        for (size_t key = 0; key < groups->key_count; key++) {
            tally.values[key] = keep(digester, group->values[key]);
            if (groups->keys[key] == &key_lock) {
                tally.locks = lock_usage(digester->analysis, group).members;
                tally.lock = traits_of(digester, group);
            }
            if (groups->keys[key] == &key_stack)
                tally.frames = frames_of(digester, group);
            if (groups->keys[key] == &key_stall && suspect && *suspect->symbol->name)
                tally.stalled = keep(digester, suspect->symbol->name);
        }
        g_array_append_val(tallies, tally);
    }
    return tallies;
}

static GArray *tallies_by(const Digester *digester, const Key *key, GError **error)
{
    g_autoptr(Groups) groups = groups_by(digester->analysis, digester->request->query,
                                         (const char *[]){key->name, NULL}, error);
    return groups ? tallies_of(digester, groups) : NULL;
}

static bool digest_tallies(const Digester *digester, GError **error)
{
    const Query *query = digester->request->query;
    g_autoptr(Groups) groups = groups_new(digester->analysis, query, error);
    if (!groups)
        return false;
    digest_events(digester, groups);
    join_twins(digester, groups);
    digester->digest->tallies = tallies_of(digester, groups);
    const Profile *profile = digester->profile;
    bool has_stacks = digester->request->with_stacks && profile->origin.has_stacks;
    bool has_locks = digester->request->with_locks &&
                     (profile->origin.has_registers || profile_has_waits(profile));
    return (!has_stacks || (digester->digest->stacks = tallies_by(digester, &key_stack, error))) &&
           (!has_locks || (digester->digest->locks = tallies_by(digester, &key_lock, error)));
}

static bool digest_instructions(const Digester *digester, GError **error)
{
    const DigestRequest *request = digester->request;
    if (!request->function)
        return true;
    /* The function goes by other names in other builds, so all are costed. */
    Query query = *request->query;
    query.functions = NULL;
    g_autoptr(Costs) costs = costs_new(digester->analysis, &query, error);
    const char *wanted = naming_plain_function(request->naming, request->function);
    for (size_t i = 0; costs && i < costs->functions->len; i++) {
        const FunctionCost *function = costs->functions->pdata[i];
        if (!function->function ||
            naming_plain_function(request->naming, function->symbol->name) != wanted)
            continue;
        for (uint32_t at = 0; at < function->function->count; at++) {
            Tally tally = {
                .event = digester->joined[function->event],
                .image = keep(digester, profile_module(digester->profile, function->module)->name),
                .address = function_address(function->function, at),
                .samples = sum_value(function->costs[at].blamed_samples),
                .period = sum_value(function->costs[at].blamed_period),
            };
            if (tally.period > 0)
                g_array_append_val(digester->digest->instructions, tally);
        }
    }
    return costs;
}

static const char *build_of(const Digester *digester, const Module *module)
{
    if (module->build_id.size)
        return keep(digester, build_id_text(&module->build_id).text);
    if (!module->path || !module->inode)
        return NULL;
    return string_pool_printf(digester->request->strings, "%s %" PRIu64, module->path,
                              module->inode);
}

/* Shares are of the busiest event, and take no notice of filters. */
static double share_of(const Profile *profile, const Count *count, EventId event, double total)
{
    return count->key.event == event && !event_is_of_spells(profile_event(profile, event))
               ? count->amount.period / total
               : 0;
}

static EventId busiest_event(const Digest *digest)
{
    EventId busiest = 0;
    for (EventId id = 1; id < digest->events->len; id++) {
        const EventTotal *event = digest_event_at(digest, id),
                         *best = digest_event_at(digest, busiest);
        if (!event_is_of_spells(&event->event) &&
            (event_is_of_spells(&best->event) || event->samples > best->samples))
            busiest = id;
    }
    return busiest;
}

static void digest_images(const Digester *digester, EventId event, double total)
{
    const Profile *profile = digester->profile;
    g_autofree double *shares = g_new0(double, profile->modules->len);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        /* The least amount keeps an image that only other events sampled. */
        shares[module_of(profile, count)] += share_of(profile, count, event, total) + G_MINDOUBLE;
    }
    for (ModuleId id = 0; id < profile->modules->len; id++) {
        const Module *module = profile_module(profile, id);
        ImageUse use = {keep(digester, module->name), build_of(digester, module),
                        module->build_id.size > 0, module->is_program, shares[id]};
        if (use.share > 0)
            g_array_append_val(digester->digest->images, use);
    }
}

static void digest_commands(const Digester *digester, EventId event, double total)
{
    typedef struct {
        uint64_t comm;
        double share;
        uint64_t heaviest;
        ModuleId program;
    } Command;
    const Profile *profile = digester->profile;
    g_auto(Interner) commands;
    interner_init(&commands, sizeof(uint64_t), sizeof(Command));
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        uint64_t comm = profile_thread(profile, count->key.thread)->comm;
        Command *command = interner_get(&commands, &comm, sizeof comm);
        command->share += share_of(profile, count, event, total);
        if (profile_module(profile, module_of(profile, count))->is_program &&
            count->amount.period > command->heaviest) {
            command->heaviest = count->amount.period;
            command->program = module_of(profile, count);
        }
    }
    for (uint32_t i = 0; i < commands.count; i++) {
        const Command *command = interner_item(&commands, i);
        const char *program =
            command->program ? profile_module(profile, command->program)->name : NULL;
        CommandUse use = {keep(digester, profile_string(profile, command->comm)),
                          keep(digester, program), command->share};
        if (*use.name && use.share >= 0.001)
            g_array_append_val(digester->digest->commands, use);
    }
}

static void digest_origin(const Digester *digester)
{
    Origin *origin = &digester->digest->origin;
    *origin = digester->profile->origin;
    const char **texts[] = {&origin->name,       &origin->format,         &origin->host,
                            &origin->cpu,        &origin->kernel_release, &origin->architecture,
                            &origin->cpu_id,     &origin->run_output,     &origin->output_path,
                            &origin->lock_names, &origin->unseen};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep(digester, *texts[i]);
    digester->digest->lost = digester->profile->lost.samples;
    digester->digest->has_data_addresses = profile_has_data_addresses(digester->profile);
}

bool digest_profile(Digest *digest, Analysis *analysis, const DigestRequest *request,
                    GError **error)
{
    g_autofree EventId *joined = g_new(EventId, analysis->profile->events->len);
    const Digester digester = {request, analysis, analysis->profile, digest, joined};
    const char *name = analysis->profile->origin.name;
    digest_origin(&digester);
    if (!analysis->profile->counts.count)
        return failure(error, "%s: it has no samples", name);
    digest->events = g_array_new(FALSE, FALSE, sizeof(EventTotal));
    digest->traits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    digest->instructions = g_array_new(FALSE, FALSE, sizeof(Tally));
    digest->images = g_array_new(FALSE, FALSE, sizeof(ImageUse));
    digest->commands = g_array_new(FALSE, FALSE, sizeof(CommandUse));
    if (!digest_tallies(&digester, error) || !digest_instructions(&digester, error))
        return false;
    EventId event = busiest_event(digest);
    double total = MAX(profile_total(analysis->profile, event).period, 1);
    digest_images(&digester, event, total);
    digest_commands(&digester, event, total);
    digest->diagnostics = diagnostics_new();
    diagnostics_append(digest->diagnostics, analysis->diagnostics);
    digest->is_read = true;
    return true;
}
