#include "analysis/selection.h"

#include "analysis/filter.h"
#include "base/error.h"
#include "locks/answers.h"

/* Each thread, location or name is tested once, however many counts refer to it. */
typedef enum { UNTESTED, PASSES, FAILS } Outcome;

typedef struct {
    uint64_t test;
    uint64_t thing;
    Outcome outcome;
} Tested;

typedef struct {
    Analysis *analysis;
    const Filters *filters;
    bool with_inlined;
    Interner tested;
} Filter;

static bool passes(Filter *filter, bool (*test)(const Filter *, uintptr_t), uintptr_t thing)
{
    Tested key = {(uintptr_t)test, thing};
    Tested *tested = interner_get(&filter->tested, &key, offsetof(Tested, outcome));
    if (tested->outcome == UNTESTED)
        tested->outcome = test(filter, thing) ? PASSES : FAILS;
    return tested->outcome == PASSES;
}

static bool test_thread(const Filter *filter, uintptr_t id)
{
    const Profile *profile = filter->analysis->profile;
    const Thread *thread = profile_thread(profile, (ThreadId)id);
    return filter_matches(filter->filters->comms, profile_string(profile, thread->comm)) &&
           filter_matches_number(filter->filters->pids, thread->pid) &&
           filter_matches_number(filter->filters->tids, thread->tid);
}

static bool test_cpu(const Filter *filter, uintptr_t cpu)
{
    return filter_matches_number(filter->filters->cpus, (int32_t)cpu);
}

/* Qualifiers that this build does not need may be asked for all the same, as a comparison does. */
static bool is_wanted_site(char **patterns, const Site *site)
{
    if (filter_matches_function(patterns, site->name))
        return true;
    bool has_qualifiers = false;
    for (char **pattern = patterns; *pattern; pattern++)
        has_qualifiers |= strchr(*pattern, '(') != NULL;
    g_autofree char *full =
        has_qualifiers && site->symbol ? image_full_name(site->image, site->symbol) : NULL;
    return filter_matches_function(patterns, full);
}

static bool is_wanted_module(const Filter *filter, ModuleId id)
{
    const Module *module = profile_module(filter->analysis->profile, id);
    return filter_matches(filter->filters->images, module->name) ||
           filter_matches(filter->filters->images, module->path);
}

static bool test_location(const Filter *filter, uintptr_t id)
{
    const Analysis *analysis = filter->analysis;
    char **symbols = filter->filters->symbols;
    return is_wanted_module(filter, profile_location(analysis->profile, (LocationId)id)->module) &&
           (!symbols || is_wanted_site(symbols, images_site(analysis->images, (LocationId)id)));
}

static bool test_frame(const Filter *filter, uintptr_t address)
{
    const Frame *frame = (const Frame *)address;
    char **symbols = filter->filters->symbols;
    return is_wanted_module(filter, frame->module) &&
           (!symbols || is_wanted_site(symbols, &(Site){frame->image, frame->symbol, frame->name}));
}

static bool is_in_wanted_code(Filter *filter, const SampleKey *sample)
{
    if (!sample_is_wait(filter->analysis->profile, sample))
        return passes(filter, test_location, sample->location);
    return passes(filter, test_frame,
                  (uintptr_t)sleep_frames(filter->analysis, sample, false).frames[0]);
}

static bool test_caller(const Filter *filter, uintptr_t name)
{
    return filter_matches_function(filter->filters->callers, (const char *)name);
}

/* At any depth, of the frames that the key `caller` takes the nearest of. */
static bool has_caller(Filter *filter, const SampleKey *sample)
{
    Frames frames = callers_of(filter->analysis->callers, sample, SIZE_MAX, filter->with_inlined);
    for (size_t i = 1; i < frames.depth; i++)
        if (passes(filter, test_caller, (uintptr_t)frames.frames[i]->name))
            return true;
    return false;
}

static bool narrows_population(const Filters *filters)
{
    return filters->comms || filters->pids || filters->tids || filters->cpus;
}

static bool is_in_population(Filter *filter, const SampleKey *sample)
{
    return !narrows_population(filter->filters) ||
           (passes(filter, test_thread, sample->thread) &&
            passes(filter, test_cpu, (uint32_t)sample->cpu));
}

static bool is_chosen(Filter *filter, const SampleKey *sample)
{
    const Filters *filters = filter->filters;
    return (!filters->locations || filters->locations[sample->location]) &&
           (!(filters->images || filters->symbols) || is_in_wanted_code(filter, sample)) &&
           (!filters->callers || has_caller(filter, sample));
}

static const char *why_no_holders(const Profile *profile)
{
    if (profile->origin.is_old_pack)
        return "a pack of format 1 has no times; pack its recording again";
    return profile->origin.has_stacks ? "that takes a recording with times; use hotlock-record"
                                      : "it has no stacks; record with hotlock-record";
}

static bool no_such_event(const Profile *profile, char **patterns, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (EventId id = 0; id < profile->events->len; id++)
        g_string_append_printf(names, "%s%s", id ? ", " : "", profile_event(profile, id)->name);
    if (!patterns || filter_matches_event(patterns, &(Event){HELD_EVENT}) ||
        filter_matches_event(patterns, &(Event){BLOCKING_EVENT}))
        return failure(error, "%s: cannot show who held locks, since %s", profile->origin.name,
                       why_no_holders(profile));
    const char *advice = g_strv_contains((const char *const *)patterns, "wait")
                             ? "; for time asleep, record with hotlock-record"
                             : "";
    return failure(error, "%s: has no event '%s', only %s%s", profile->origin.name, patterns[0],
                   names->len ? names->str : "one without a name", advice);
}

bool filters_choose_event(const Filters *filters, const Profile *profile, const Event *event)
{
    char *switches[] = {"context-switches", "cs", "sched:sched_switch", NULL};
    if (filters->events)
        return filter_matches_event(filters->events, event);
    if (filters->only_holders || event->kind == EVENT_HOLDING)
        return filters->only_holders && event->kind == EVENT_HOLDING;
    return (!event->is_helper || filters->with_helpers) &&
           !(filters->without_switches && profile_has_waits(profile) &&
             filter_matches_event(switches, event));
}

static bool choose_events(Selection *selection, const Profile *profile, const Filters *filters,
                          bool *chosen)
{
    bool any = false;
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        any |= chosen[id] = filters_choose_event(filters, profile, event);
        if (chosen[id] && !narrows_population(filters))
            selection->totals[id] = (Amount){event->elided_samples, event->elided_period};
    }
    return any || !(filters->events || filters->only_holders);
}

static bool meets_conditions(const Selection *selection, const Portion *portion)
{
    const Keys *keys = &selection->conditions;
    for (size_t i = 0; i < keys->count; i++) {
        const char *value = keys->keys[i]->value(selection->analysis, &keys->query, portion);
        if (!value || !g_str_equal(value, strchr(keys->query.filters.where[i], '=') + 1))
            return false;
    }
    return true;
}

/* The server's own name for ProcArrayLock is ProcArray. */
static bool is_wanted_lock(char **patterns, const char *label)
{
    g_autofree char *stem = label && g_str_has_suffix(label, "Lock")
                                ? g_strndup(label, strlen(label) - strlen("Lock"))
                                : NULL;
    return filter_matches(patterns, label) || filter_matches(patterns, stem);
}

static bool is_wanted_reason(char **names, const char *reason)
{
    for (; reason && *names; names++)
        if (g_ascii_strcasecmp(*names, "io") == 0 ? g_str_equal(reason, reason_names[REASON_IO])
                                                  : g_str_equal(reason, *names))
            return true;
    return false;
}

static bool filters_portions(const Filters *filters)
{
    return filters->where || filters->locks || filters->reasons;
}

static bool portion_passes(const Selection *selection, const Portion *portion)
{
    const Query *query = &selection->keys.query;
    const Filters *filters = &query->filters;
    Analysis *analysis = selection->analysis;
    return meets_conditions(selection, portion) &&
           (!filters->locks ||
            is_wanted_lock(filters->locks, key_lock.value(analysis, query, portion))) &&
           (!filters->reasons ||
            is_wanted_reason(filters->reasons, key_reason.value(analysis, query, portion)));
}

static void visit_portion(const Selection *selection, Portion portion, PortionVisitor *visit,
                          void *data)
{
    const Filters *filters = &selection->keys.query.filters;
    const char *values[MOST_KEYS];
    if ((!filters->only_stalls || portion_is_stall(&portion)) &&
        (!filters_portions(filters) || portion_passes(selection, &portion)) &&
        keys_values(&selection->keys, selection->analysis, &portion, values) && visit)
        visit(data, &portion, values);
}

static Suspects suspects_of(const Selection *selection, const Count *count)
{
    return selection->is_blamed ? blame_sample(selection->analysis->blame, &count->key)
                                : (Suspects){0};
}

static bool any_portion_passes(const Selection *selection, const Count *count)
{
    Suspects suspects = suspects_of(selection, count);
    for (uint32_t i = 0; i < suspects.count; i++)
        if (portion_passes(selection, &(Portion){count, &suspects.suspects[i]}))
            return true;
    return suspects.count == 0 && portion_passes(selection, &(Portion){count});
}

static void choose_counts(Selection *selection, const Query *query, const bool *events)
{
    const Profile *profile = selection->analysis->profile;
    Filter filter = {selection->analysis, &query->filters, query->with_inlined};
    interner_init(&filter.tested, offsetof(Tested, outcome), sizeof(Tested));
    guint chosen = 0;
    g_ptr_array_set_size(selection->counts, (int)profile->counts.count);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (!events[count->key.event] || !is_in_population(&filter, &count->key))
            continue;
        amount_add(&selection->totals[count->key.event], count->amount);
        if (is_chosen(&filter, &count->key) &&
            (!filters_portions(&query->filters) || any_portion_passes(selection, count)))
            selection->counts->pdata[chosen++] = (void *)count;
    }
    g_ptr_array_set_size(selection->counts, (int)chosen);
    interner_clear(&filter.tested);
}

bool selection_init(Selection *selection, Analysis *analysis, const Query *query, GError **error)
{
    const Profile *profile = analysis->profile;
    const Filters *filters = &query->filters;
    *selection = (Selection){analysis, .counts = g_ptr_array_sized_new(profile->counts.count),
                             .totals = g_new0(Amount, profile->events->len)};
    bool needs_locks = filters->locks || filters->reasons || profile_has_waits(profile) ||
                       profile->holds.count > 1;
    if ((needs_locks && !analysis_find_locks(analysis, query, error)) ||
        !keys_prepare(&selection->keys, analysis, query, error) ||
        !keys_prepare_conditions(&selection->conditions, analysis, query, error))
        return false;
    selection->is_blamed = selection->keys.is_blamed || selection->conditions.is_blamed ||
                           filters->only_stalls || filters->locks;
    g_autofree bool *events = g_new(bool, profile->events->len);
    if (!choose_events(selection, profile, filters, events))
        return no_such_event(profile, filters->events, error);
    choose_counts(selection, query, events);
    if (selection->counts->len == 0 && !filters->locations)
        analysis_warn(analysis, "no samples pass the filters");
    return true;
}

static void visit_all(const Selection *selection, PortionVisitor *visit, void *data)
{
    for (guint i = 0; i < selection->counts->len; i++) {
        const Count *count = selection->counts->pdata[i];
        if (!keys_may_have_values(&selection->keys, selection->analysis, &count->key))
            continue;
        Suspects suspects = suspects_of(selection, count);
        for (uint32_t k = 0; k < suspects.count; k++)
            visit_portion(selection, (Portion){count, &suspects.suspects[k]}, visit, data);
        if (suspects.count == 0)
            visit_portion(selection, (Portion){count}, visit, data);
    }
}

void selection_visit(const Selection *selection, PortionVisitor *visit, void *data)
{
    for (size_t i = 0; i < selection->keys.count; i++)
        if (selection->keys.keys[i]->revises_values)
            visit_all(selection, NULL, NULL);
    visit_all(selection, visit, data);
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->counts, g_ptr_array_unref);
    g_clear_pointer(&selection->totals, g_free);
}

GArray *selection_locations(const Selection *selection)
{
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(LocationId));
    for (guint i = 0; i < selection->counts->len; i++) {
        LocationId location = ((const Count *)selection->counts->pdata[i])->key.location;
        if (i == 0 || location != g_array_index(locations, LocationId, locations->len - 1))
            g_array_append_val(locations, location);
    }
    return locations;
}

Decoding *selection_decode_ahead(const Selection *selection)
{
    Analysis *analysis = selection->analysis;
    if (decoding_is_under_way(analysis->store))
        return NULL;
    g_autoptr(GArray) locations = selection_locations(selection);
    Decoding *decoding = decoding_start(analysis->store, locations->len, analysis->jobs);
    const Symbol *last = NULL;
    for (guint i = 0; i < locations->len; i++) {
        const Site *site = images_site(analysis->images, g_array_index(locations, LocationId, i));
        if (site->symbol && site->symbol != last)
            decoding_add(decoding, site->image, last = site->symbol);
    }
    decoding_complete(decoding);
    return decoding;
}
