/*
 * Reading perf.data in two passes. A mapping can come after its samples, so the first pass builds
 * the history of every process. The second then counts the samples in any order, and so on
 * several threads, each with a stretch of the file and a profile of its own.
 */
#include "base/error.h"
#include "base/text.h"
#include "read/perf/preload.h"
#include "read/perf/samples/shares.h"

enum { LARGE_RECORDING = 8 << 20 };

/* Images look at a profile of their own. What they would say is said again by the query. */
static CodeView code_view_open(const Profile *profile, const ReadRequest *request)
{
    CodeView code = {request->store, profile_copy_header(profile), .oracle = request->oracle};
    image_store_lock(code.store);
    code.images = images_new(code.store, code.modules, code.modules->diagnostics);
    if (code.oracle && profile->kept & KEEP_ACCESS)
        code.state = code.oracle->open(code.oracle->settings, code.modules, code.images);
    image_store_unlock(code.store);
    return code;
}

static void code_view_close(const CodeView *code)
{
    image_store_lock(code->store);
    if (code->state)
        code->oracle->close(code->state);
    images_free(code->images);
    image_store_unlock(code->store);
    profile_free(code->modules);
}

static void count_samples(Recording *recording, const Tasks *tasks, const Survey *survey,
                          const ReadRequest *request)
{
    Profile *profile = recording->profile;
    TimeSpan window = time_range_resolve(&request->options.time, survey->span);
    TallyPlan plan = {recording,
                      tasks,
                      request,
                      window,
                      recording_machine(recording),
                      code_view_open(profile, request),
                      waits_plan(recording, survey, window)};
    uint64_t unreadable = count_in_shares(&plan, survey);
    if (unreadable)
        diagnose(profile->diagnostics, SEVERITY_LOSS,
                 "%s: skipped %s sample%s that are damaged or of no known event",
                 recording->input->name, text_grouped(unreadable).text, text_plural(unreadable));
    code_view_close(&plan.code);
}

static void describe_origin(const Recording *recording, const Survey *survey,
                            const TimeRange *range)
{
    Origin *origin = &recording->profile->origin;
    TimeSpan window = time_range_resolve(range, survey->span);
    uint64_t first = MAX(window.first, survey->span.first),
             last = MIN(window.last, survey->span.last);
    origin->duration = last > first ? last - first : 0;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        origin->has_stacks |= (attr->fields & (HAS_CALLCHAIN | HAS_STACK_USER)) != 0;
        origin->has_registers |= (attr->fields & HAS_REGS_USER) != 0;
        origin->read_registers = origin->has_registers;
    }
}

static bool has_samples(const Recording *recording, const Survey *survey, GError **error)
{
    if (survey->samples + survey->switches > 0 && recording->attrs->len > 0)
        return true;
    /* The diagnostics are lost with the profile, and the first may be the reason. */
    const Diagnostics *diagnostics = recording->profile->diagnostics;
    if (diagnostics_count(diagnostics) > 0)
        return failure(error, "%s; no samples were found", diagnostics_at(diagnostics, 0)->text);
    return failure(error, "%s: the recording has no %s", recording->input->name,
                   survey->samples ? "events" : "samples");
}

static bool read_records(Recording *recording, const ReadRequest *request, const Preload *preload,
                         GError **error)
{
    g_autoptr(Tasks) tasks = tasks_new(recording);
    g_auto(Survey) survey;
    survey_recording(&survey, recording, tasks, request, preload);
    if (!has_samples(recording, &survey, error))
        return false;
    if (time_range_is_set(&request->options.time) && survey.span.first > survey.span.last)
        return failure(error, "%s: --time needs samples with times; record with -T",
                       recording->input->name);
    recording_name_events(recording);
    describe_origin(recording, &survey, &request->options.time);
    if (tasks_check_files(tasks,
                          (TimeSpan){survey.span.first, MAX(survey.span.last, survey.last_exit)})) {
        if (survey.counted)
            g_array_set_size(survey.counted, 0);
        profile_drop_modules(recording->profile);
    }
    tasks_replay(tasks);
    count_samples(recording, tasks, &survey, request);
    return true;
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
        file_set_add(request->inputs, g_array_index(recording.files, Range, i).fd);

    bool has_time_to_hide =
        input->size >= LARGE_RECORDING && parallel_jobs(request->options.jobs) > 1;
    Preload *preload = has_time_to_hide ? preload_start(&recording, request) : NULL;
    bool is_read = read_records(&recording, request, preload, error);
    preload_stop(preload);
    return is_read;
}

const InputFormat perf_data_format = {recording_has_magic, read_perf_data};
