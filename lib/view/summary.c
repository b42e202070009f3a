/* The lines above the tables, which let the output stand alone. */
#include "analysis/keys/keys.h"
#include "analysis/line_usage.h"
#include "analysis/lock_usage.h"
#include "analysis/selection.h"
#include "analysis/stack_quality.h"
#include "base/text.h"
#include "events/twins.h"
#include "runs/beside.h"
#include "view/views.h"

enum { MOST_PROGRAMS = 3, SHORT_BUILD_ID = 8 };

/* A program with less of the samples than this is not what was being measured. */
static const double MAIN_PROGRAM_SHARE = 0.02;

/* Fewer broken stacks than this are what process start-up and exit leave in any recording. */
static const double BAD_STACKS_PERCENT = 5;

#define warn(result, analysis, format, ...)                                                        \
    diagnose((result)->diagnostics, SEVERITY_WARNING, "%s: " format,                               \
             (analysis)->profile->origin.name, ##__VA_ARGS__)

static void append_event(GString *line, const Event *event, Amount total)
{
    const char *name = *event->name ? event->name : "an unnamed event";
    /* Text may give shares or periods that tell nothing of how many samples there were in all. */
    bool is_counted =
        (total.samples || !total.period) && (event->elided_samples || !event->elided_period);
    if (event->kind == EVENT_WAIT)
        g_string_append_printf(line, "%s s off the CPU",
                               text_decimal((double)total.period / 1e9, 2).text);
    else if (event->kind == EVENT_HOLDING)
        g_string_append_printf(line, "%s s %s", text_decimal((double)total.period / 1e9, 2).text,
                               g_str_equal(name, HELD_EVENT) ? "of holding locks"
                                                             : "of waiting for locks");
    else if (event->shares_only || !is_counted)
        g_string_append_printf(line, "percentages of %s", name);
    else
        g_string_append_printf(line, "%s sample%s of %s", text_grouped(total.samples).text,
                               text_plural(total.samples), name);
    if (event->elided_period && total.period)
        g_string_append_printf(
            line, " (%s%% not in the table)",
            text_decimal(percent_of((double)event->elided_period, (double)total.period), 1).text);
}

static Amount *totals_by_event(const Profile *profile)
{
    Amount *totals = g_new(Amount, profile->events->len);
    for (EventId id = 0; id < profile->events->len; id++)
        totals[id] = (Amount){profile_event(profile, id)->elided_samples,
                              profile_event(profile, id)->elided_period};
    for (uint32_t i = 0; i < profile->counts.count; i++)
        amount_add(&totals[profile_count(profile, i)->key.event],
                   profile_count(profile, i)->amount);
    return totals;
}

static bool is_left_out(const Profile *profile, EventId id, const View *view)
{
    const Event *event = profile_event(profile, id);
    Filters as_if_unasked = {.without_switches = view->query.filters.without_switches};
    return !filters_choose_event(&as_if_unasked, profile, event) &&
           !filters_choose_event(&view->query.filters, profile, event);
}

/* Only the tables for people add twins up, so only they are told. */
static void add_twins(Result *result, const Profile *profile, const View *view,
                      const Amount *totals)
{
    g_auto(Twins) twins = twins_find(profile, totals);
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        const Event *leader = profile_event(profile, twins.leaders[id]);
        if (event == leader || !totals[id].period ||
            !filters_choose_event(&view->query.filters, profile, event) ||
            !filters_choose_event(&view->query.filters, profile, leader))
            continue;
        result_summarise(result, "Shares are of all kinds of core together; --event %s shows one",
                         event->name);
        return;
    }
}

static void add_events(Result *result, const Profile *profile, const View *view)
{
    g_autofree Amount *totals = totals_by_event(profile);
    g_autoptr(GString) line = g_string_new(NULL);
    for (EventId id = 0; id < profile->events->len; id++) {
        if ((!totals[id].samples && !totals[id].period) || is_left_out(profile, id, view))
            continue;
        g_string_append(line, line->len ? ", " : "");
        append_event(line, profile_event(profile, id), totals[id]);
    }
    if (line->len == 0)
        g_string_append(line, "no samples");
    if (profile->origin.duration)
        g_string_append_printf(line, ", %s s",
                               text_decimal((double)profile->origin.duration / 1e9, 1).text);
    if (profile->lost.samples || g_strcmp0(profile->origin.format, "perf.data") == 0)
        g_string_append_printf(line, ", %s lost", text_grouped(profile->lost.samples).text);
    result_summarise(result, "%s: %s", profile->origin.name, line->str);
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        if (event->description && totals[id].period && event->kind != EVENT_TIME &&
            !event_is_of_spells(event) && !is_left_out(profile, id, view))
            result_summarise(result, "%s: %s", event->name, event->description);
        else if (g_str_equal(event->name, BREAKPOINT_TIME) && totals[id].samples)
            result_summarise(result, "%s more sample%s went to the recording's own breakpoints",
                             text_grouped(totals[id].samples).text,
                             text_plural(totals[id].samples));
    }
    if (view_is_for_people(view) && view->kind == VIEW_TABLE)
        add_twins(result, profile, view, totals);
}

static void add_program(Result *result, Analysis *analysis, ModuleId id)
{
    static const char *const states[] = {
        [IMAGE_MISSING] = " was not found",
        [IMAGE_MISMATCHED] = " does not match the file that is there now",
        [IMAGE_ASSUMED] = " is assumed to be unchanged",
        [IMAGE_MATCHED] = " matches",
        [IMAGE_LISTED] = "",
    };
    const Module *module = profile_module(analysis->profile, id);
    const char *state = states[image_status(images_get(analysis->images, id))];
    if (file_check_is_refusal(module->check) &&
        image_status(images_get(analysis->images, id)) < IMAGE_ASSUMED)
        result_summarise(result, "%s is not the file that ran", module->name);
    else if (module->build_id.size)
        result_summarise(result, "%s build %.*s%s", module->name, SHORT_BUILD_ID,
                         build_id_text(&module->build_id).text, state);
    else if (*state)
        result_summarise(result, "%s has no recorded build id, and%s", module->name, state);
}

static void add_programs(Result *result, Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_autofree uint64_t *samples = g_new0(uint64_t, profile->modules->len);
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        ModuleId module = profile_location(profile, count->key.location)->module;
        if (profile_module(profile, module)->is_program && !count->key.hold) {
            samples[module] += count->amount.samples;
            total += count->amount.samples;
        }
    }
    for (int shown = 0; shown < MOST_PROGRAMS; shown++) {
        ModuleId most = 0;
        for (ModuleId id = 1; id < profile->modules->len; id++)
            most = samples[id] > samples[most] ? id : most;
        if ((double)samples[most] <= MAIN_PROGRAM_SHARE * (double)total)
            break;
        add_program(result, analysis, most);
        samples[most] = 0;
    }
}

static void add_throughput(Result *result, const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_auto(RunFigures) figures = profile_figures(profile, profile->origin.output_path, NULL);
    const Score *score = &figures.score;
    if (score->is_aborted) {
        result_summarise(result, "The benchmark's output shows that it did not finish");
        return;
    }
    if (!(score->throughput > 0 && score->throughput < 0x1p63))
        return;
    g_autoptr(GString) line = g_string_new(text_grouped((uint64_t)(score->throughput + 0.5)).text);
    g_string_append(line, " tps, by the benchmark's output");
    if (score->seconds > 0 &&
        figures_coverage(&figures, profile->origin.duration / 1e9) != COVERS_RUN)
        g_string_append_printf(line, "; that is of %s s, and not of the time recorded",
                               text_decimal(score->seconds, 1).text);
    result_summarise(result, "%s", line->str);
}

static void append_filter(GString *line, const char *name, char **values)
{
    g_autofree char *joined = values ? g_strjoinv(",", values) : NULL;
    if (joined)
        g_string_append_printf(line, " --%s %s", name, joined);
}

static void add_filters(Result *result, const Filters *filters)
{
    g_autoptr(GString) population = g_string_new(NULL);
    append_filter(population, "comm", filters->comms);
    append_filter(population, "pid", filters->pids);
    append_filter(population, "tid", filters->tids);
    append_filter(population, "cpu", filters->cpus);
    if (population->len)
        result_summarise(result, "Shares are of the samples that pass%s", population->str);
    g_autoptr(GString) rows = g_string_new(NULL);
    append_filter(rows, "image", filters->images);
    append_filter(rows, "symbol", filters->symbols);
    append_filter(rows, "caller", filters->callers);
    append_filter(rows, "lock", filters->locks);
    append_filter(rows, "reason", filters->reasons);
    for (char **condition = filters->where; condition && *condition; condition++)
        g_string_append_printf(rows, " %s", *condition);
    if (rows->len)
        result_summarise(result, "Showing only%s", rows->str);
}

static void add_line_coverage(Result *result, Analysis *analysis, const View *view)
{
    LineCoverage coverage = line_coverage(analysis, &view->query);
    if (!(coverage.percent > 0))
        return;
    g_autofree char *text = g_strdup_printf(
        "%s%% of the samples have a usable address; sharing is inferred from them, for lines of %u "
        "bytes",
        text_decimal(coverage.percent, 1).text, query_line_size(&view->query));
    result_summarise(result, "%s", text);
    if (!view_is_for_people(view))
        warn(result, analysis, "%s", text);
    if (coverage.lacks_mappings)
        warn(result, analysis,
             "several processes use one address, and it is unknown whether they share that "
             "memory; record with -d");
}

static char *unseen_runtime(Analysis *analysis)
{
    const char *runtime = runtime_with_unseen_locks(analysis);
    return runtime ? g_strdup_printf("%s's own locks are out of sight, since its runtime does "
                                     "their waiting; use its own profiler for them",
                                     runtime)
                   : NULL;
}

/* What a recording by plain perf cannot answer. */
static char *unanswered(Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    g_autoptr(GPtrArray) questions = g_ptr_array_new();
    if (!profile->origin.has_registers && !locks_have_addresses(profile))
        g_ptr_array_add(questions, "which lock is which");
    if (!profile->origin.has_stacks)
        g_ptr_array_add(questions, "who takes and holds them");
    if (!profile_has_waits(profile) || waits_lack_stacks(profile))
        g_ptr_array_add(questions, "how long threads sleep on locks");
    else if (profile->origin.has_registers && profile->origin.has_stacks && lock_advice(analysis))
        g_ptr_array_add(questions, "who sleeps on each lock");
    g_ptr_array_add(questions, NULL);
    return questions->len > 1 ? g_strjoinv(", ", (char **)questions->pdata) : NULL;
}

static void add_blind_spots(Result *result, Analysis *analysis)
{
    const Origin *origin = &analysis->profile->origin;
    bool is_plain_perf = !origin->unseen && g_strcmp0(origin->format, "perf.data") == 0;
    g_autofree char *questions = is_plain_perf ? unanswered(analysis) : NULL;
    g_autofree char *runtime = unseen_runtime(analysis);
    if (questions)
        result_summarise(result, "It cannot show %s; hotlock-record can", questions);
    if (origin->unseen && *origin->unseen)
        result_summarise(result, "It cannot show %s", origin->unseen);
    if (runtime)
        result_summarise(result, "%s", runtime);
}

static void add_key_caveats(Result *result, Analysis *analysis, const View *view, const Key *key)
{
    const char *advice = key == &key_lock ? lock_advice(analysis) : NULL;
    g_autofree char *runtime = key == &key_lock ? unseen_runtime(analysis) : NULL;
    if (advice)
        warn(result, analysis, "%s", advice);
    if (runtime)
        warn(result, analysis, "%s", runtime);
    if ((key == &key_lock || key == &key_reason) && waits_lack_stacks(analysis->profile))
        warn(result, analysis, WAIT_ADVICE);
    if (key == &key_cacheline)
        add_line_coverage(result, analysis, view);
}

static void add_stack_quality(Result *result, Analysis *analysis, const View *view)
{
    const Profile *profile = analysis->profile;
    const Query *query = &view->query;
    bool relies_on_them = query_has_key(query, &key_stack) || query_has_key(query, &key_caller) ||
                          view_is_tree(view) || query->filters.callers;
    if (!relies_on_them && !(view_is_overview(view) && profile->origin.has_stacks))
        return;
    if (!profile->origin.has_stacks && profile->stacks.count == 1) {
        warn(result, analysis,
             "has no stacks; they come from perf record -g or --call-graph dwarf");
        return;
    }
    StackQuality quality = stack_quality(analysis, &view->query.filters);
    if (quality.broken + quality.cut_short > 0)
        result_summarise(result, "Stacks: %s%% broken, %s%% cut short",
                         text_decimal(quality.broken, 1).text,
                         text_decimal(quality.cut_short, 1).text);
    if (relies_on_them && quality.broken >= BAD_STACKS_PERCENT)
        warn(result, analysis,
             "%s%% of the stacks are broken; build with -fno-omit-frame-pointer, or record with "
             "--call-graph dwarf and keep the binaries",
             text_decimal(quality.broken, 0).text);
    if (relies_on_them && quality.cut_short >= BAD_STACKS_PERCENT)
        warn(result, analysis, "%s%% of the stacks are cut short; %s",
             text_decimal(quality.cut_short, 0).text,
             profile->origin.unseen ? "record with --stack-size 32768"
                                    : "record with --call-graph dwarf,32768, or for -g raise "
                                      "kernel.perf_event_max_stack");
}

void summary_add(Result *result, Analysis *analysis, const View *view)
{
    add_events(result, analysis->profile, view);
    if (view_is_for_people(view))
        add_programs(result, analysis);
    add_throughput(result, analysis);
    add_filters(result, &view->query.filters);
    for (char **name = view->query.keys; name && *name; name++)
        add_key_caveats(result, analysis, view, key_find(*name, NULL));
    add_stack_quality(result, analysis, view);
    if (view_is_overview(view) && view_is_for_people(view) && analysis->locks)
        add_blind_spots(result, analysis);
}
