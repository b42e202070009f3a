#include "analysis/filter.h"

#include "base/error.h"
#include "events/events.h"
#include "image/symbols/names.h"

/* Each thing is judged once, however many counts refer to it. */
typedef enum { UNJUDGED, PASSES, FAILS } Judgement;

typedef struct {
    uint64_t kind;
    uint64_t thing;
    Judgement judgement;
} Judged;

typedef struct {
    Analysis *analysis;
    const Filters *filters;
    Interner judged;
} Judge;

static bool parse_range(const char *text, unsigned *first, unsigned *last)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    return ends[0] && option_parse_number(ends[0], first, NULL) &&
           option_parse_number(ends[1] ? ends[1] : ends[0], last, NULL) && *first <= *last;
}

bool filter_check_numbers(const char *value, G_GNUC_UNUSED void *field, GError **error)
{
    unsigned first, last;
    return parse_range(value, &first, &last) ||
           misuse(error, "'%s' is not a number or a range such as 0-3", value);
}

static bool is_in_ranges(char **ranges, int32_t number)
{
    unsigned first, last;
    for (char **range = ranges; range && *range; range++)
        if (number >= 0 && parse_range(*range, &first, &last) && (unsigned)number >= first &&
            (unsigned)number <= last)
            return true;
    return !ranges;
}

static bool matches(const char *pattern, const char *name)
{
    /* sem_post is also sem_post@GLIBC_2.2.5, but not the stub that calls it. */
    const char *rest = g_str_has_prefix(name, pattern) ? name + strlen(pattern) : NULL;
    if (rest && (!*rest || (*rest == '@' && !g_str_equal(rest, "@plt"))))
        return true;
    return strpbrk(pattern, "*?") && g_utf8_validate(name, -1, NULL) &&
           g_utf8_validate(pattern, -1, NULL) && g_pattern_match_simple(pattern, name);
}

bool filter_matches(char **patterns, const char *name)
{
    for (char **pattern = patterns; name && pattern && *pattern; pattern++)
        if (matches(*pattern, name))
            return true;
    return !patterns;
}

bool filter_matches_function(char **patterns, const char *name)
{
    if (filter_matches(patterns, name))
        return true;
    if (!name || !strchr(name, '('))
        return false;
    g_autofree char *placeless = g_strndup(name, name_placeless_length(name));
    g_autofree char *plain = name_unqualified(name);
    return filter_matches(patterns, placeless) || filter_matches(patterns, plain);
}

/* An event's own name may have commas, so the whole is tried before the items of a list. */
bool filter_matches_event(char **patterns, const Event *event)
{
    for (char **pattern = patterns; pattern && *pattern; pattern++) {
        g_auto(GStrv) items = g_strsplit(*pattern, ",", -1);
        bool is_meant = event_matches(event, *pattern);
        for (char **item = items; *item; item++)
            is_meant |= event_matches(event, *item);
        if (is_meant)
            return true;
    }
    return !patterns;
}

Keep filters_need(const Filters *filters)
{
    return (filters->comms ? KEEP_COMM : 0) | (filters->pids ? KEEP_PID : 0) |
           (filters->tids ? KEEP_TID : 0) | (filters->cpus ? KEEP_CPU : 0) |
           (filters->callers ? KEEP_STACK : 0);
}

static bool passes(Judge *judge, bool (*test)(const Judge *, uintptr_t), uintptr_t thing)
{
    Judged key = {(uintptr_t)test, thing};
    Judged *judged = interner_get(&judge->judged, &key, offsetof(Judged, judgement));
    if (judged->judgement == UNJUDGED)
        judged->judgement = test(judge, thing) ? PASSES : FAILS;
    return judged->judgement == PASSES;
}

static bool test_thread(const Judge *judge, uintptr_t id)
{
    const Profile *profile = judge->analysis->profile;
    const Thread *thread = profile_thread(profile, (ThreadId)id);
    return filter_matches(judge->filters->comms, profile_string(profile, thread->comm)) &&
           is_in_ranges(judge->filters->pids, thread->pid) &&
           is_in_ranges(judge->filters->tids, thread->tid);
}

static bool test_cpu(const Judge *judge, uintptr_t cpu)
{
    return is_in_ranges(judge->filters->cpus, (int32_t)cpu);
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

static bool test_location(const Judge *judge, uintptr_t id)
{
    const Profile *profile = judge->analysis->profile;
    const Filters *filters = judge->filters;
    const Module *module =
        profile_module(profile, profile_location(profile, (LocationId)id)->module);
    return (filter_matches(filters->images, module->name) ||
            filter_matches(filters->images, module->path)) &&
           (!filters->symbols ||
            is_wanted_site(filters->symbols, images_site(judge->analysis->images, (LocationId)id)));
}

static bool test_caller(const Judge *judge, uintptr_t name)
{
    return filter_matches_function(judge->filters->callers, (const char *)name);
}

static bool has_caller(Judge *judge, const SampleKey *sample)
{
    Frames frames = callers_of(judge->analysis->callers, sample, SIZE_MAX, false);
    for (size_t i = 1; i < frames.depth; i++)
        if (passes(judge, test_caller, (uintptr_t)frames.frames[i]->name))
            return true;
    return false;
}

static bool narrows_population(const Filters *filters)
{
    return filters->comms || filters->pids || filters->tids || filters->cpus;
}

static bool is_in_population(Judge *judge, const SampleKey *sample)
{
    return !narrows_population(judge->filters) || (passes(judge, test_thread, sample->thread) &&
                                                   passes(judge, test_cpu, (uint32_t)sample->cpu));
}

static bool is_chosen(Judge *judge, const SampleKey *sample)
{
    const Filters *filters = judge->filters;
    return (!(filters->images || filters->symbols) ||
            passes(judge, test_location, sample->location)) &&
           (!filters->callers || has_caller(judge, sample));
}

static bool no_such_event(const Profile *profile, char **patterns, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (EventId id = 0; id < profile->events->len; id++)
        g_string_append_printf(names, "%s%s", id ? ", " : "", profile_event(profile, id)->name);
    const char *advice =
        g_strv_contains((const char *const *)patterns, "wait")
            ? "; for time asleep, record with -e context-switches/period=1/ --switch-events -g"
            : "";
    return failure(error, "%s: has no event '%s', only %s%s", profile->origin.name, patterns[0],
                   names->len ? names->str : "one without a name", advice);
}

static bool choose_events(Selection *selection, const Profile *profile, const Filters *filters,
                          bool *chosen)
{
    bool any = false;
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        any |= chosen[id] = filter_matches_event(filters->events, event);
        if (chosen[id] && !narrows_population(filters))
            selection->totals[id] = (Amount){event->elided_samples, event->elided_period};
    }
    return any || !filters->events;
}

bool selection_init(Selection *selection, Analysis *analysis, const Filters *filters,
                    GError **error)
{
    const Profile *profile = analysis->profile;
    *selection = (Selection){g_ptr_array_sized_new(profile->counts.count),
                             g_new0(Amount, profile->events->len)};
    g_autofree bool *events = g_new(bool, profile->events->len);
    if (!choose_events(selection, profile, filters, events))
        return no_such_event(profile, filters->events, error);

    Judge judge = {analysis, filters};
    interner_init(&judge.judged, offsetof(Judged, judgement), sizeof(Judged));
    guint chosen = 0;
    g_ptr_array_set_size(selection->counts, (int)profile->counts.count);
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        if (!events[count->key.event] || !is_in_population(&judge, &count->key))
            continue;
        amount_add(&selection->totals[count->key.event], count->amount);
        if (is_chosen(&judge, &count->key))
            selection->counts->pdata[chosen++] = (void *)count;
    }
    g_ptr_array_set_size(selection->counts, (int)chosen);
    interner_clear(&judge.judged);
    if (selection->counts->len == 0)
        diagnose(analysis->diagnostics, SEVERITY_WARNING, "%s: no samples pass the filters",
                 profile->origin.name);
    return true;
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

Decoding *selection_decode_ahead(const Selection *selection, Analysis *analysis)
{
    if (decoding_is_under_way(analysis->store))
        return NULL;
    g_autoptr(GArray) locations = selection_locations(selection);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Symbol *last = NULL;
    g_autoptr(GArray) functions = g_array_sized_new(FALSE, FALSE, sizeof(ImageSymbol), 1);
    for (guint i = 0; i < locations->len; i++) {
        const Site *site = images_site(analysis->images, g_array_index(locations, LocationId, i));
        if (site->symbol && site->symbol != last &&
            g_hash_table_add(seen, (void *)(last = site->symbol)))
            g_array_append_vals(functions, &(ImageSymbol){site->image, site->symbol}, 1);
    }
    return decoding_start(analysis->store, (const ImageSymbol *)(void *)functions->data,
                          functions->len, analysis->jobs);
}
