#include "compare/inputs.h"

#include "analysis/keys/keys.h"
#include "analysis/open.h"
#include "base/error.h"
#include "base/text.h"
#include "compare/copies.h"
#include "runs/arguments.h"
#include "runs/beside.h"

enum { MOST_OMISSIONS_LISTED = 10 };

/* What the threads that read profiles share, under the store's lock. */
typedef struct {
    Inputs *inputs;
    const DiffRequest *request;
    ReadRequest each;
    GPtrArray *runs;
    GError **errors; /* one for each of them */
    size_t done;
} Reading;

static void first_run_clear(FirstRun *first)
{
    analysis_free(first->analysis);
    profile_free(first->profile);
}

/* Each variant keeps its earliest run, whichever thread comes first. */
static void keep_or_free(FirstRun *first, FirstRun run)
{
    bool is_earlier = run.digest->is_read && (!first->digest || run.digest < first->digest);
    first_run_clear(is_earlier ? first : &run);
    if (is_earlier)
        *first = run;
}

static bool wants_locks(const DiffRequest *request)
{
    return !request->query->keys && !request->options->annotate;
}

static void read_run(size_t index, void *data)
{
    Reading *reading = data;
    Inputs *inputs = reading->inputs;
    const DiffRequest *request = reading->request;
    Run *run = run_at(reading->runs, index);
    ReadRequest own = reading->each;
    own.options.table = run->table ?: own.options.table;
    if (run->window)
        time_range_parse(run->window, &own.options.time, NULL);
    Profile *profile =
        profile_open(&run->profile, 1, &own, &inputs->query.lock_files, &reading->errors[index]);
    if (profile)
        figures_adapt(&run->figures, &profile->origin, inputs->experiment->patterns);
    image_store_lock(own.store);
    if (profile) {
        Analysis *analysis = analysis_new(profile, own.store, own.options.jobs);
        Digest *digest = &inputs->digests[run->index];
        DigestRequest wanted = {&inputs->query,       request->with_stacks,
                                wants_locks(request), request->options->annotate,
                                inputs->naming,       inputs->experiment->strings};
        /* A benchmark's lines, such as "scaling factor: 40", can pass for folded stacks. */
        bool is_only_output = run->need == PROFILE_POSSIBLE && profile->origin.is_folded;
        if (!run->figures.score.is_aborted && !is_only_output)
            digest_profile(digest, analysis, &wanted, &reading->errors[index]);
        keep_or_free(&inputs->firsts[run->variant->index], (FirstRun){digest, profile, analysis});
    }
    progress_report(&request->reading->progress, "reading runs",
                    (double)++reading->done / reading->runs->len);
    image_store_unlock(own.store);
}

static bool has_anything(const Inputs *inputs, const Variant *variant)
{
    const GPtrArray *runs = inputs->experiment->runs;
    bool has = inputs->firsts[variant->index].digest;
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
static bool was_meant_as_run(const GPtrArray *runs, const Run *run)
{
    g_autofree char *own = stem_without_digits(run->name);
    bool is_run = run->figures.has_output || extension_rank(run->name) ||
                  read_is_binary_profile(run->profile);
    for (size_t i = 0; !is_run && i < runs->len; i++) {
        g_autofree char *other = stem_without_digits(run_at(runs, i)->name);
        is_run = run_at(runs, i) != run && g_str_equal(own, other);
    }
    return is_run;
}

/* A profile in a directory that cannot be read is left out, unless its variant has nothing else. */
static bool omit_unread(const Inputs *inputs, Run *run, const GError *cause, GError **error)
{
    Experiment *experiment = inputs->experiment;
    if (run->need == PROFILE_REQUIRED || cause->code == ERROR_USAGE ||
        !has_anything(inputs, run->variant)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    OmissionKind harm = was_meant_as_run(experiment->runs, run) ? OMISSION_FAILURE : 0;
    experiment_omit(experiment, OMISSION_UNREAD | harm, "%s", cause->message);
    run->is_left_out = !figures_have_result(&run->figures);
    return true;
}

static void add_profiled(Inputs *inputs, Digest *digest, const Warnings *warnings)
{
    g_ptr_array_add(inputs->profiled, digest);
    diagnostics_append(warnings->shown, digest->diagnostics);
    for (size_t i = 0; i < diagnostics_count(digest->diagnostics); i++)
        if (diagnostics_at(digest->diagnostics, i)->severity == SEVERITY_LOSS)
            doubt(warnings, "%s", diagnostics_at(digest->diagnostics, i)->text);
}

static bool read_profiles_of_runs(Inputs *inputs, const DiffRequest *request,
                                  const Warnings *warnings, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (size_t i = 0; i < inputs->experiment->runs->len; i++) {
        Run *run = run_at(inputs->experiment->runs, i);
        inputs->digests[run->index].run = run;
        if (run->profile && !run->point->is_left_out)
            g_ptr_array_add(runs, run);
    }
    g_autofree GError **errors = g_new0(GError *, runs->len);
    Reading reading = {inputs, request, *request->reading, runs, errors};
    unsigned jobs = parallel_jobs(reading.each.options.jobs);
    reading.each.options.jobs = MAX(jobs / MAX(runs->len, 1), 1);
    reading.each.keep = query_needs(&inputs->query) | KEEP_COMM |
                        (request->with_stacks ? KEEP_STACK | KEEP_CALLER : 0) |
                        (request->options->annotate ? KEEP_CALLER : 0);
    reading.each.keep_for_locks = wants_locks(request) ? key_lock.needs | KEEP_CALLER : 0;
    reading.each.progress = (Progress){0};
    parallel_for(runs->len, jobs, read_run, &reading);
    bool goes_on = true;
    for (size_t i = 0; i < runs->len; i++) {
        Run *run = run_at(runs, i);
        g_autoptr(GError) cause = errors[i];
        if (inputs->digests[run->index].is_read)
            add_profiled(inputs, &inputs->digests[run->index], warnings);
        else if (goes_on && cause && run->need != PROFILE_POSSIBLE)
            goes_on = omit_unread(inputs, run, cause, error);
    }
    return goes_on;
}

static void report_omissions(const GArray *omissions, const Warnings *warnings)
{
    bool is_loss = false;
    for (size_t i = 0; i < omissions->len; i++) {
        const Omission *omission = &g_array_index(omissions, Omission, i);
        if (i < MOST_OMISSIONS_LISTED)
            diagnose(warnings->shown,
                     omission->kind & OMISSION_UNREAD ? SEVERITY_LOSS : SEVERITY_WARNING,
                     "%s; left out", omission->text);
        else
            is_loss |= (omission->kind & OMISSION_UNREAD) != 0;
        if (omission->kind & OMISSION_FAILURE && !(omission->point && omission->point->is_left_out))
            doubt(warnings, "%s", omission->text);
    }
    if (omissions->len > MOST_OMISSIONS_LISTED)
        diagnose(warnings->shown, is_loss ? SEVERITY_LOSS : SEVERITY_WARNING,
                 "%u more runs or files are left out", omissions->len - MOST_OMISSIONS_LISTED);
}

/* A failure comes without warnings, so its message gives the first cause. */
static bool check_something_is_left(const Experiment *experiment, GError **error)
{
    size_t failures = experiment_failures(experiment);
    const Variant *variant = experiment->runs->len ? run_at(experiment->runs, 0)->variant : NULL;
    bool has_two = false;
    for (size_t i = 0; i < experiment->runs->len; i++)
        has_two |= run_at(experiment->runs, i)->variant != variant;
    if (!failures || has_two ||
        (variant && (experiment->is_sweep || experiment->variants->len == 1)))
        return true;
    const Omission *first = &g_array_index(experiment->omissions, Omission, 0);
    while (!(first->kind & OMISSION_FAILURE))
        first++;
    return failure(error, "nothing to compare, since %zu run%s did not finish; %s", failures,
                   text_plural(failures), first->text);
}

static void set_query(Inputs *inputs, const DiffRequest *request)
{
    static const char *const default_keys[] = {"symbol", NULL};
    const Query *query = request->query;
    inputs->query = *query;
    inputs->query.filters.without_switches = !query->keys;
    inputs->query.filters.only_holders = query_has_key(query, &key_holder);
    if (!query->keys || request->options->annotate)
        inputs->query.keys = (char **)default_keys;
    inputs->query.filters.symbols = naming_widen(inputs->naming, query->filters.symbols);
    inputs->query.filters.callers = naming_widen(inputs->naming, query->filters.callers);
}

bool inputs_read(Inputs *inputs, const DiffRequest *request, const Warnings *warnings,
                 GError **error)
{
    const DiffOptions *options = request->options;
    Experiment *experiment = inputs->experiment =
        experiment_new(&options->patterns, request->reading->inputs, warnings->shown);
    if (!experiment_read(experiment, request->variants, request->count,
                         request->query->keys || options->annotate, error))
        return false;
    inputs->naming = naming_new(options->aliases, options->groups, experiment->strings);
    inputs->digests = g_new0(Digest, experiment->runs_added);
    inputs->profiled = g_ptr_array_new();
    inputs->firsts = g_new0(FirstRun, variant_count(inputs));
    set_query(inputs, request);

    experiment_require_results(experiment);
    experiment_prune(experiment);
    /* Points that are known by now save reading the others. Packs tell theirs only when read. */
    bool has_points = experiment->parameters->len;
    if (!check_something_is_left(experiment, error) ||
        (options->baseline && !experiment_set_baseline(experiment, options->baseline, error)) ||
        (has_points && options->at && !experiment_pick_points(experiment, options->at, error)) ||
        !read_profiles_of_runs(inputs, request, warnings, error))
        return false;
    for (char **name = inputs->query.keys; inputs->profiled->len && *name; name++)
        inputs->keys[inputs->key_count++] = key_find(*name, NULL);

    leave_out_copies(experiment, inputs->digests, inputs->profiled);
    experiment_prune(experiment);
    if (!has_points && experiment_varies_clients(experiment))
        experiment_split_by_clients(experiment);
    if (!has_points)
        experiment_split_by_case(experiment);
    if (!check_something_is_left(experiment, error) ||
        (options->at && !experiment_pick_points(experiment, options->at, error)))
        return false;
    experiment_arrange(experiment);
    report_omissions(experiment->omissions, warnings);
    return true;
}

void inputs_clear(Inputs *inputs)
{
    for (size_t i = 0; inputs->firsts && i < variant_count(inputs); i++)
        first_run_clear(&inputs->firsts[i]);
    for (size_t i = 0; inputs->digests && i < inputs->experiment->runs_added; i++)
        digest_clear(&inputs->digests[i]);
    g_free(inputs->firsts);
    g_free(inputs->digests);
    g_clear_pointer(&inputs->profiled, g_ptr_array_unref);
    g_strfreev(inputs->query.filters.symbols);
    g_strfreev(inputs->query.filters.callers);
    naming_free(inputs->naming);
    experiment_free(inputs->experiment);
}

VariantTotals variant_totals(const Inputs *inputs, size_t variant, const char *event)
{
    VariantTotals totals = {0};
    for (size_t i = 0; i < inputs->experiment->runs->len; i++) {
        const Run *run = run_at(inputs->experiment->runs, i);
        const Digest *digest = digest_of(inputs, run);
        if (run->variant->index != variant)
            continue;
        totals.runs += digest->is_read || !isnan(run->figures.score.throughput) ||
                       (run->figures.counters && run->figures.counters->len);
        const EventTotal *total = event ? digest_event(digest, event) : NULL;
        totals.samples += total ? total->samples : 0;
        totals.seconds += digest->origin.duration / 1e9;
        totals.lost += digest->lost;
    }
    return totals;
}
