/*
 * Reading perf.data in two passes. A mapping can come after its samples, so the first pass builds
 * the history of every process. The second then counts the samples without sorting them, and so on
 * several threads, each with a share of the file and a profile of its own.
 */
#include "base/error.h"
#include "base/text.h"
#include "profile/merge.h"
#include "profile/moments.h"
#include "profile/slices.h"
#include "read/perf/format/sched_switch.h"
#include "read/perf/preload.h"
#include "read/perf/shares.h"

enum { LARGE_RECORDING = 8 << 20 /* bytes */ };

/* Images look at a profile of their own. What they would say is said again by the query. */
static CodeView code_view_open(const Recording *recording, const ReadRequest *request)
{
    const Profile *profile = recording->profile;
    CodeView code = {recording_machine(recording), request->store, profile_copy_header(profile),
                     .oracle = request->oracle};
    code.images = images_new(code.store, code.modules, code.modules->diagnostics);
    if (code.oracle && profile->kept & KEEP_ACCESS)
        code.state = code.oracle->open(code.oracle->settings, code.modules, code.images);
    return code;
}

static void code_view_close(const CodeView *code)
{
    if (code->state)
        code->oracle->close(code->state);
    images_free(code->images);
    profile_free(code->modules);
}

/* A wait goes by its stack, or for want of one by its thread, so the profile keeps those. */
static SwitchPlan plan_switches(Recording *recording, const Scan *scan)
{
    Profile *profile = recording->profile;
    SwitchPlan plan = {scan->tally.switches.count ? SWITCHES_FROM_RECORDS : SWITCHES_UNRECORDED,
                       MAX(scan->span.last, scan->tally.switches.span.last)};
    bool has_stacks = false;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (attr->is_off_cpu)
            profile->kept |= KEEP_STACK | KEEP_CALLER;
        has_stacks |= (attr->marker || attr_marks_switches(attr, profile)) &&
                      attr->fields & (HAS_CALLCHAIN | HAS_STACK_USER);
        if (!plan.source && recording->has_times && attr_is_sched_switch(attr, profile) &&
            attr->fields & HAS_RAW)
            plan.source = SWITCHES_FROM_TRACEPOINT;
    }
    if (plan.source)
        profile->kept |= has_stacks ? KEEP_STACK | KEEP_CALLER : KEEP_COMM | KEEP_TID;
    return plan;
}

static bool plan_time(Profile *profile, const ReadRequest *request, GError **error)
{
    Origin *origin = &profile->origin;
    if (!origin->duration)
        return true;
    if (profile->kept & KEEP_HOLDERS && origin->has_stacks)
        profile->moments = g_ptr_array_new_with_free_func(thread_moments_free);
    if (profile->kept & KEEP_TIME)
        origin->interval = request->interval ?: usual_interval(origin->duration);
    return !origin->interval || !request->interval ||
           origin->duration / MILLISECOND / origin->interval < MOST_SLICES ||
           misuse(error,
                  "--interval: %s would have more than %d slices; give a longer one, or --time",
                  origin->name, MOST_SLICES);
}

static void report_unreadable(Profile *profile, Unreadable unreadable)
{
    if (unreadable.switches)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: waits are missing, since the layout of %s sample%s of sched_switch is not "
                 "known; add --switch-events",
                 profile->origin.name, text_grouped(unreadable.switches).text,
                 text_plural(unreadable.switches));
    if (unreadable.samples)
        diagnose(profile->diagnostics, SEVERITY_LOSS,
                 "%s: skipped %s sample%s that are damaged or of no known event",
                 profile->origin.name, text_grouped(unreadable.samples).text,
                 text_plural(unreadable.samples));
}

static bool count_samples(Recording *recording, const Tasks *tasks, const Scan *scan,
                          const ReadRequest *request, GError **error)
{
    Profile *profile = recording->profile;
    CountPlan plan = {recording, tasks, time_range_resolve(&request->options.time, scan->span),
                      .switches = plan_switches(recording, scan)};
    if (plan.switches.source || profile->origin.has_registers ||
        scan->tally.samples.count <= FEW_SAMPLES)
        profile->kept |= request->keep_for_locks;
    if (profile->origin.has_registers || recording_has_fields(recording, HAS_DATA_SRC))
        profile->kept |= request->keep_for_causes;
    if (!plan_time(profile, request, error))
        return false;
    profile->window = plan.window;
    plan.wants_moments = profile->moments;
    plan.code = code_view_open(recording, request);
    report_unreadable(profile, count_in_shares(&plan, scan, request));
    code_view_close(&plan.code);
    throttling_report(scan->side_band.throttling, profile);
    if (time_range_is_set(&request->options.time) && !profile->counts.count)
        time_range_report_empty(profile, scan->span);
    return true;
}

/* On AArch64, -g asks for the link register, which tells nothing of data. */
static bool has_own_registers(const Recording *recording, const Attr *attr)
{
    const uint64_t link_register = UINT64_C(1) << 30;
    return attr->fields & HAS_REGS_USER && (attr->user_registers != link_register ||
                                            recording_machine(recording) != MACHINE_AARCH64);
}

static void describe_origin(const Recording *recording, const Scan *scan, const TimeRange *range)
{
    Origin *origin = &recording->profile->origin;
    TimeSpan window = time_range_resolve(range, scan->span);
    uint64_t first = MAX(window.first, scan->span.first), last = MIN(window.last, scan->span.last);
    origin->duration = last > first ? last - first : 0;
    origin->start = origin->duration ? scan->span.first : 0;
    origin->skipped = origin->duration ? first - scan->span.first : 0;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        origin->has_stacks |= (attr->fields & (HAS_CALLCHAIN | HAS_STACK_USER)) || attr->is_off_cpu;
        origin->has_registers |= has_own_registers(recording, attr);
        origin->read_registers = origin->has_registers;
    }
}

static bool has_samples(const Recording *recording, const Scan *scan, GError **error)
{
    if (scan->tally.samples.count + scan->tally.switches.count > 0 && recording->attrs->len > 0)
        return true;
    /* The diagnostics are lost with the profile, and the first may be the reason. */
    const Diagnostics *diagnostics = recording->profile->diagnostics;
    if (diagnostics_count(diagnostics) > 0)
        return failure(error, "%s; no samples were found", diagnostics_at(diagnostics, 0)->text);
    return failure(error, "%s: the recording has no %s", recording->input->name,
                   scan->tally.samples.count ? "events" : "samples");
}

static bool read_records(Recording *recording, const ReadRequest *request, GError **error)
{
    g_autoptr(Tasks) tasks = tasks_new(recording);
    g_auto(Scan) scan;
    scan_recording(&scan, recording, tasks, request);
    if (!has_samples(recording, &scan, error))
        return false;
    if (time_range_is_set(&request->options.time) && scan.span.first > scan.span.last)
        return failure(error, "%s: --time needs samples with times; record with -T",
                       recording->input->name);
    recording_name_events(recording);
    scan.span = time_span_join(scan.span, recording_apply_notes(recording));
    describe_origin(recording, &scan, &request->options.time);
    tasks_replay(tasks, (TimeSpan){scan.span.first, MAX(scan.span.last, scan.side_band.last_exit)});
    return count_samples(recording, tasks, &scan, request, error);
}

static bool read_perf_data(const Input *input, const ReadRequest *request, Profile *profile,
                           GError **error)
{
    g_auto(Recording) recording;
    recording_init(&recording, input, profile);
    profile->origin.format = "perf.data";
    if (!recording_read_header(&recording, error))
        return false;
    for (guint i = 0; i < recording.files->len; i++)
        file_set_add(request->inputs, g_array_index(recording.files, FileRange, i).fd);

    bool is_worth_a_thread =
        input->size >= LARGE_RECORDING && parallel_jobs(request->options.jobs) > 1;
    Preload *preload = is_worth_a_thread ? preload_start(&recording, request) : NULL;
    bool is_read = read_records(&recording, request, error);
    preload_stop(preload);
    return is_read;
}

const InputFormat perf_data_format = {recording_has_magic, read_perf_data};
