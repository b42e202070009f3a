#include "compare/comparison.h"

#include "analysis/costs.h"
#include "analysis/lock_usage.h"
#include "analysis/open.h"
#include "base/error.h"
#include "runs/beside.h"

#include <inttypes.h>
#include <string.h>

void digest_clear(Digest *digest)
{
    GArray **arrays[] = {&digest->events,       &digest->tallies, &digest->stacks,
                         &digest->instructions, &digest->images,  &digest->commands};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(arrays[i], g_array_unref);
    g_clear_pointer(&digest->diagnostics, diagnostics_free);
    g_clear_error(&digest->error);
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

/* The work on one run, once it has been read. All of it is done under the store's lock. */
typedef struct {
    Comparison *comparison;
    Analysis *analysis;
    const Profile *profile;
    Digest *digest;
} Digester;

static const char *keep(const Digester *digester, const char *text)
{
    return string_pool_keep(digester->comparison->strings, text);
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
        g_array_append_val(digester->digest->events, total);
    }
}

static void digest_groups(const Digester *digester, const Groups *groups, GArray *tallies)
{
    for (size_t i = 0; i < groups->groups->len; i++) {
        const Group *group = &g_array_index(groups->groups, Group, i);
        ModuleId module = module_of(digester->profile, group->heaviest.count);
        Tally tally = {
            .event = group->event,
            .image = keep(digester, profile_module(digester->profile, module)->name),
            .samples = sum_value(group->samples),
            .period = sum_value(group->period),
        };
        for (size_t key = 0; key < groups->key_count; key++) {
            tally.values[key] = keep(digester, group->values[key]);
            if (groups->keys[key] == &key_lock)
                tally.locks = lock_usage(digester->analysis, group).members;
        }
        g_array_append_val(tallies, tally);
    }
}

static bool digest_keys(const Digester *digester, GError **error)
{
    Comparison *comparison = digester->comparison;
    g_autoptr(Groups) groups = groups_new(digester->analysis, &comparison->query, error);
    if (!groups)
        return false;
    comparison->key_count = groups->key_count;
    for (size_t i = 0; i < groups->key_count; i++)
        comparison->keys[i] = (Column){groups->keys[i]->name};
    digest_events(digester, groups);
    digest_groups(digester, groups, digester->digest->tallies);
    return true;
}

static bool digest_stacks(const Digester *digester, GError **error)
{
    Query query = digester->comparison->query;
    if (!(digester->comparison->view->wants & WANT_STACKS) || !digester->profile->origin.has_stacks)
        return true;
    query.keys = (char *[]){"stack", NULL};
    g_autoptr(Groups) groups = groups_new(digester->analysis, &query, error);
    if (groups)
        digest_groups(digester, groups, digester->digest->stacks);
    return groups;
}

static bool digest_instructions(const Digester *digester, GError **error)
{
    const Comparison *comparison = digester->comparison;
    if (!comparison->options->annotate)
        return true;
    /* The function goes by other names in other builds, so all are costed. */
    Query query = comparison->query;
    query.functions = NULL;
    g_autoptr(Costs) costs = costs_new(digester->analysis, &query, error);
    const char *wanted = naming_plain_function(comparison->naming, comparison->options->annotate);
    for (size_t i = 0; costs && i < costs->functions->len; i++) {
        const FunctionCost *function = costs->functions->pdata[i];
        if (!function->function ||
            naming_plain_function(comparison->naming, function->symbol->name) != wanted)
            continue;
        for (uint32_t at = 0; at < function->function->count; at++) {
            Tally tally = {
                .event = function->event,
                .image = keep(digester, profile_module(digester->profile, function->module)->name),
                .address = function->function->instructions[at].address,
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
    return string_pool_printf(digester->comparison->strings, "%s %" PRIu64, module->path,
                              module->inode);
}

/* Shares are of the busiest event, and take no notice of filters. */
static double share_of(const Profile *profile, const Count *count, EventId event, double total)
{
    return count->key.event == event && profile_event(profile, event)->kind != EVENT_WAIT
               ? count->amount.period / total
               : 0;
}

static EventId busiest_event(const Digest *digest)
{
    EventId busiest = 0;
    for (EventId id = 1; id < digest->events->len; id++) {
        const EventTotal *event = digest_event_at(digest, id),
                         *best = digest_event_at(digest, busiest);
        if (event->event.kind != EVENT_WAIT &&
            (best->event.kind == EVENT_WAIT || event->samples > best->samples))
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
    const char **texts[] = {&origin->name,   &origin->format,         &origin->host,
                            &origin->cpu,    &origin->kernel_release, &origin->architecture,
                            &origin->cpu_id, &origin->run_output};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep(digester, *texts[i]);
    digester->digest->lost = digester->profile->lost.samples;
}

static void digest_profile(const Digester *digester)
{
    Digest *digest = digester->digest;
    digest->events = g_array_new(FALSE, FALSE, sizeof(EventTotal));
    digest->tallies = g_array_new(FALSE, FALSE, sizeof(Tally));
    digest->stacks = g_array_new(FALSE, FALSE, sizeof(Tally));
    digest->instructions = g_array_new(FALSE, FALSE, sizeof(Tally));
    digest->images = g_array_new(FALSE, FALSE, sizeof(ImageUse));
    digest->commands = g_array_new(FALSE, FALSE, sizeof(CommandUse));
    digest->diagnostics = diagnostics_new();
    digest_origin(digester);
    if (!digester->profile->counts.count) {
        error_set(&digest->error, ERROR_FAILED, "%s: it has no samples", digest->origin.name);
        return;
    }
    if (!digest_keys(digester, &digest->error) || !digest_stacks(digester, &digest->error) ||
        !digest_instructions(digester, &digest->error)) {
        if (!strstr(digest->error->message, digest->origin.name))
            g_prefix_error(&digest->error, "%s: ", digest->origin.name);
        return;
    }
    EventId event = busiest_event(digest);
    double total = MAX(profile_total(digester->profile, event).period, 1);
    digest_images(digester, event, total);
    digest_commands(digester, event, total);
    diagnostics_append(digest->diagnostics, digester->analysis->diagnostics);
    digest->is_read = true;
}

typedef struct {
    Comparison *comparison;
    GPtrArray *runs;
    ReadRequest request;
    size_t done;
} Reading;

void run_analysis_free(Analysis *analysis)
{
    Profile *profile = analysis ? (Profile *)analysis->profile : NULL;
    analysis_free(analysis);
    profile_free(profile);
}

/* Each variant keeps the analysis of its earliest run, whichever thread comes first. */
static void keep_or_free(Comparison *comparison, const Run *run, Analysis *analysis)
{
    Build *build = &comparison->builds[run->variant->index];
    const Digest *digest = digest_of(comparison, run);
    if (digest->is_read && (!build->digest || digest < build->digest)) {
        run_analysis_free(build->analysis);
        build->analysis = analysis;
        build->digest = digest;
    } else {
        run_analysis_free(analysis);
    }
}

static void read_run(size_t index, void *data)
{
    Reading *reading = data;
    Comparison *comparison = reading->comparison;
    Run *run = run_at(reading->runs, index);
    Digest *digest = digest_of(comparison, run);
    ReadRequest request = reading->request;
    request.options.table = run->table ?: request.options.table;
    Profile *profile =
        profile_open(&run->profile, 1, &request, &comparison->query.lock_files, &digest->error);
    if (profile)
        figures_adapt(&run->figures, &profile->origin, comparison->experiment->patterns);
    image_store_lock(reading->request.store);
    if (profile) {
        Analysis *analysis = analysis_new(profile, request.store, request.options.jobs);
        /* Lines such as "scaling factor: 40" can pass for folded stacks. */
        const char *format = analysis->profile->origin.format;
        if (!run->figures.score.is_aborted &&
            (run->need != PROFILE_POSSIBLE || !format || !strstr(format, "folded")))
            digest_profile(&(Digester){comparison, analysis, analysis->profile, digest});
        keep_or_free(comparison, run, analysis);
    }
    progress_report(&comparison->reading->progress, "reading runs",
                    (double)++reading->done / reading->runs->len);
    image_store_unlock(reading->request.store);
}

static bool has_anything(const Comparison *comparison, const Variant *variant)
{
    const GPtrArray *runs = comparison->experiment->runs;
    bool has = comparison->builds[variant->index].digest;
    for (size_t i = 0; !has && i < runs->len; i++)
        has = run_at(runs, i)->variant == variant &&
              !isnan(run_at(runs, i)->figures.score.throughput);
    return has;
}

static char *stem_without_digits(const char *path)
{
    char *stem = run_stem(path), *kept = stem;
    for (const char *at = stem; *at; at++)
        if (!g_ascii_isdigit(*at))
            *kept++ = *at;
    *kept = '\0';
    return stem;
}

/* An unreadable run3.txt beside run1.txt is a run that was lost, whereas NOTES is none. */
static bool was_meant_as_run(const Comparison *comparison, const Run *run)
{
    const GPtrArray *runs = comparison->experiment->runs;
    g_autofree char *own = stem_without_digits(run->name);
    bool is_run = run->figures.has_output || extension_rank(run->name) ||
                  read_is_binary_profile(run->profile);
    for (size_t i = 0; !is_run && i < runs->len; i++) {
        g_autofree char *other = stem_without_digits(run_at(runs, i)->name);
        is_run = run_at(runs, i) != run && g_str_equal(own, other);
    }
    return is_run;
}

static void take_diagnostics(const Comparison *comparison, const Diagnostics *diagnostics)
{
    diagnostics_append(comparison->result->diagnostics, diagnostics);
    for (size_t i = 0; i < diagnostics_count(diagnostics); i++)
        if (diagnostics_at(diagnostics, i)->severity == SEVERITY_LOSS)
            doubt(comparison, "%s", diagnostics_at(diagnostics, i)->text);
}

/* A profile of a directory that cannot be read is left out, unless none can be. */
static bool collect_run(Comparison *comparison, Run *run, GError **error)
{
    Digest *digest = digest_of(comparison, run);
    if (digest->is_read) {
        g_ptr_array_add(comparison->profiled, run);
        take_diagnostics(comparison, digest->diagnostics);
    } else if (run->need != PROFILE_POSSIBLE && digest->error) {
        if (run->need == PROFILE_REQUIRED || digest->error->code == ERROR_USAGE ||
            !has_anything(comparison, run->variant)) {
            g_propagate_error(error, g_steal_pointer(&digest->error));
            return false;
        }
        experiment_omit(comparison->experiment,
                        OMISSION_UNREAD |
                            (was_meant_as_run(comparison, run) ? OMISSION_FAILURE : 0),
                        "%s", digest->error->message);
        run->is_left_out = !figures_have_result(&run->figures);
    }
    return true;
}

static Keep what_to_keep(const Comparison *comparison)
{
    Wants wants = comparison->view->wants;
    return query_needs(&comparison->query) | KEEP_COMM |
           (wants & WANT_STACKS ? KEEP_STACK | KEEP_CALLER : 0) |
           (comparison->options->annotate ? KEEP_CALLER : 0);
}

bool digest_runs(Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (size_t i = 0; i < comparison->experiment->runs->len; i++) {
        Run *run = run_at(comparison->experiment->runs, i);
        if (run->profile && !run->point->is_left_out)
            g_ptr_array_add(runs, run);
    }
    Reading reading = {comparison, runs, *comparison->reading};
    unsigned jobs = parallel_jobs(reading.request.options.jobs);
    reading.request.options.jobs = MAX(jobs / MAX(runs->len, 1), 1);
    reading.request.keep = what_to_keep(comparison);
    reading.request.progress = (Progress){0};
    parallel_for(runs->len, jobs, read_run, &reading);
    for (size_t i = 0; i < runs->len; i++)
        if (!collect_run(comparison, run_at(runs, i), error))
            return false;
    return true;
}
