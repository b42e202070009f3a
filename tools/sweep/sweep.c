#include "sweep.h"

#include "progress.h"
#include "recorder.h"

#include <string.h>

#define WARNING "hotlock-sweep: "

typedef struct {
    const Plan *plan;
    const Arguments *arguments;
    Supervisor *supervisor;
    Store *store;
    Recorder recorder;
    Progress progress;
    const Benchmark *set_up; /* whose setup is in force, or NULL */
    bool has_set_up;         /* at any time */
    GHashTable *warm;        /* the benchmarks warmed up since */
    unsigned failed_runs;
    unsigned failed_clean_ups;
    GError *fatal; /* the directory could not be written */
} Sweep;

static bool must_stop(Sweep *sweep)
{
    return sweep->fatal || supervisor_is_interrupted(sweep->supervisor);
}

/* Returns how the step ended. The plan has made sure that it splits into words. */
static int run_step(Sweep *sweep, const Benchmark *benchmark, Step step)
{
    if (!benchmark->steps[step])
        return 0;
    g_auto(GStrv) words = arguments_shell_words(sweep->arguments, benchmark->steps[step], NULL);
    bool is_per_run = step != STEP_SETUP && step != STEP_CLEANUP;
    Job job = {
        .words = words,
        .output = sweep->store->scratch[step == STEP_COMMAND ? SCRATCH_OUTPUT : SCRATCH_CHATTER],
        .timeout = is_per_run ? sweep->arguments->timeout : 0,
        .is_clean_up = step > STEP_COMMAND,
    };
    progress_doing(&sweep->progress, benchmark,
                   step == STEP_COMMAND ? "running" : step_names[step]);
    return job_run(sweep->supervisor, &job);
}

static void warn_with_chatter(Sweep *sweep, const Benchmark *benchmark, const char *problem,
                              const char *consequence)
{
    g_autofree char *chatter = store_chatter(sweep->store);
    progress_say(&sweep->progress, WARNING "%s: %s%s%s%s", benchmark->path, problem,
                 *chatter ? ": " : "", chatter, consequence);
}

/* Runs setup or prepare, having first written down the step that undoes it. */
static bool begin(Sweep *sweep, const Benchmark *benchmark, Step step, GError **error)
{
    Step undoing = step == STEP_SETUP ? STEP_CLEANUP : STEP_CONCLUDE;
    store_clear_scratch(sweep->store);
    if (must_stop(sweep) || !store_owe(sweep->store, undoing, benchmark, &sweep->fatal))
        return failure(error, "the sweep was stopped");
    return job_succeeded(run_step(sweep, benchmark, step),
                         step == STEP_SETUP ? "--setup" : "--prepare", error);
}

/* Runs conclude or cleanup, if it is owed. One that is cut short stays owed. */
static void undo(Sweep *sweep, Step step)
{
    const Benchmark *benchmark = store_owed(sweep->store, sweep->plan, step);
    if (!benchmark)
        return;
    g_autoptr(GError) error = NULL;
    int ending = run_step(sweep, benchmark, step);
    if (!job_succeeded(ending, step == STEP_CLEANUP ? "--cleanup" : "--conclude", &error)) {
        warn_with_chatter(sweep, benchmark, error->message, "");
        sweep->failed_clean_ups++;
    }
    if (ending != JOB_INTERRUPTED && ending != JOB_NOT_STARTED)
        store_settle(sweep->store, step);
}

static void tear_down(Sweep *sweep)
{
    undo(sweep, STEP_CONCLUDE);
    undo(sweep, STEP_CLEANUP);
    sweep->set_up = NULL;
    g_hash_table_remove_all(sweep->warm);
}

static bool share_setup(const Benchmark *one, const Benchmark *other)
{
    return g_strcmp0(one->steps[STEP_SETUP], other->steps[STEP_SETUP]) == 0 &&
           g_strcmp0(one->steps[STEP_CLEANUP], other->steps[STEP_CLEANUP]) == 0;
}

/* Two different setups are never in force at once: they may want the same port or build tree. */
static bool set_up(Sweep *sweep, const Benchmark *benchmark, GError **error)
{
    if (sweep->set_up && share_setup(sweep->set_up, benchmark))
        return true;
    tear_down(sweep);
    if (!begin(sweep, benchmark, STEP_SETUP, error))
        return false;
    sweep->set_up = benchmark;
    return true;
}

static bool command_succeeded(const Sweep *sweep, int ending, const char *what, GError **error)
{
    return (ending > 0 && sweep->arguments->ignores_failure) || job_succeeded(ending, what, error);
}

static bool warm_up(Sweep *sweep, const Benchmark *benchmark, GError **error)
{
    if (g_hash_table_contains(sweep->warm, benchmark))
        return true;
    for (unsigned i = 0; i < sweep->arguments->warmups; i++) {
        if (!begin(sweep, benchmark, STEP_PREPARE, error) ||
            !command_succeeded(sweep, run_step(sweep, benchmark, STEP_COMMAND), "a warm-up run",
                               error))
            return false;
        undo(sweep, STEP_CONCLUDE);
    }
    g_hash_table_add(sweep->warm, (void *)benchmark);
    return true;
}

static bool measure(Sweep *sweep, const Benchmark *benchmark, GError **error)
{
    if (!begin(sweep, benchmark, STEP_PREPARE, error))
        return false;
    if (sweep->arguments->target == RECORD_NOTHING)
        return command_succeeded(sweep, run_step(sweep, benchmark, STEP_COMMAND), "the command",
                                 error);
    int ending;
    g_auto(GStrv) words =
        arguments_shell_words(sweep->arguments, benchmark->steps[STEP_COMMAND], NULL);
    progress_doing(&sweep->progress, benchmark, "recording");
    return recorder_record(&sweep->recorder, benchmark, words, &ending, error) &&
           command_succeeded(sweep, ending, "the command", error);
}

/* They speak of binaries that may be gone by the time that anyone reads the pack. */
static void repeat_pack_warnings(Sweep *sweep, const Benchmark *benchmark, unsigned run)
{
    static const char speaker[] = "hotlock-pack: ";
    g_autofree char *chatter = NULL, *name = store_run_name(sweep->store, benchmark, run);
    if (!g_file_get_contents(sweep->store->scratch[SCRATCH_CHATTER], &chatter, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(chatter, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, speaker))
            continue;
        g_autoptr(GString) warning = g_string_new(*line + strlen(speaker));
        g_string_replace(warning, sweep->store->scratch[SCRATCH_RECORDING], "the recording", 0);
        progress_say(&sweep->progress, WARNING "%s: %s", name, warning->str);
    }
}

static void keep_run(Sweep *sweep, const Benchmark *benchmark, unsigned run)
{
    g_autoptr(GError) error = NULL;
    if (!store_check_room(sweep->store, &sweep->fatal))
        return;
    progress_doing(&sweep->progress, benchmark, "packing");
    if (sweep->arguments->packs && recorder_pack(&sweep->recorder, &error))
        repeat_pack_warnings(sweep, benchmark, run);
    if (error)
        warn_with_chatter(sweep, benchmark, error->message, "; keeping the recording");
    store_keep_run(sweep->store, benchmark, run, &sweep->fatal);
}

static void keep_failure(Sweep *sweep, const Benchmark *benchmark, unsigned run, const char *reason)
{
    g_autofree char *name = store_run_name(sweep->store, benchmark, run);
    sweep->failed_runs++;
    if (store_keep_failure(sweep->store, benchmark, run, reason, &sweep->fatal))
        progress_say(&sweep->progress, WARNING "%s; see %s.failed", reason, name);
}

static void do_run(Sweep *sweep, const Benchmark *benchmark, unsigned run)
{
    g_autoptr(GError) error = NULL;
    gint64 arrived = g_get_monotonic_time();
    bool is_ready = set_up(sweep, benchmark, &error);
    if (!sweep->has_set_up) /* the first setup may be the only one, so it sets no pace */
        arrived = g_get_monotonic_time();
    sweep->has_set_up = true;
    is_ready = is_ready && warm_up(sweep, benchmark, &error);

    gint64 started = g_get_monotonic_time();
    if (is_ready && measure(sweep, benchmark, &error))
        keep_run(sweep, benchmark, run);
    else if (must_stop(sweep))
        return;
    else
        keep_failure(sweep, benchmark, run, error->message);
    undo(sweep, STEP_CONCLUDE);
    if (!sweep->fatal)
        progress_ran(&sweep->progress, benchmark, run, error != NULL,
                     g_get_monotonic_time() - started, started - arrived);
}

static void count_runs(Sweep *sweep)
{
    Progress *progress = &sweep->progress;
    for (guint i = 0; i < sweep->plan->benchmarks->len; i++) {
        const Benchmark *benchmark = sweep->plan->benchmarks->pdata[i];
        for (unsigned run = 1; run <= sweep->arguments->runs; run++)
            progress_expect(progress, benchmark, store_has_run(sweep->store, benchmark, run));
    }
    if (progress->done)
        progress_say(progress, "Resuming: %u of %u runs are finished", progress->done,
                     progress->total);
}

/* What a killed sweep was to undo may have gone since, so a failure here is only reported. */
static void settle_old_debts(Sweep *sweep)
{
    if (store_owed(sweep->store, sweep->plan, STEP_CONCLUDE) ||
        store_owed(sweep->store, sweep->plan, STEP_CLEANUP))
        progress_say(&sweep->progress, "Cleaning up after a sweep that was cut short");
    tear_down(sweep);
    sweep->failed_clean_ups = 0;
}

static void do_rounds(Sweep *sweep)
{
    for (unsigned run = 1; run <= sweep->arguments->runs; run++) {
        g_autoptr(GPtrArray) order = plan_round(sweep->plan, sweep->store->seed, run);
        for (guint i = 0; i < order->len; i++) {
            if (must_stop(sweep))
                return;
            if (!store_has_run(sweep->store, order->pdata[i], run))
                do_run(sweep, order->pdata[i], run);
        }
    }
}

static bool sum_up(Sweep *sweep, GError **error)
{
    unsigned total = sweep->progress.total, finished = sweep->progress.done - sweep->failed_runs;
    if (sweep->fatal) {
        g_propagate_error(error, sweep->fatal);
        return false;
    }
    if (sweep->progress.done < total)
        return failure(error, "stopped with %u of %u runs finished; the same command resumes",
                       finished, total);
    if (sweep->failed_runs)
        return failure(error, "%u of %u runs failed; the same command tries them again",
                       sweep->failed_runs, total);
    if (sweep->failed_clean_ups)
        return failure(error, "every run is finished, but cleaning up failed; see %s/sweep.log",
                       sweep->store->name);
    progress_say(&sweep->progress, "Finished. Compare the runs with: hotlock-diff %s",
                 sweep->store->name);
    return true;
}

bool sweep_run(const Plan *plan, GError **error)
{
    g_auto(Store) store = {0};
    g_autoptr(GHashTable) warm = g_hash_table_new(NULL, NULL);
    Supervisor supervisor = {.tick = progress_draw};
    Sweep sweep = {
        .plan = plan,
        .arguments = plan->arguments,
        .supervisor = &supervisor,
        .store = &store,
        .recorder = {plan->arguments, &store, &supervisor},
        .warm = warm,
    };
    supervisor.data = &sweep.progress;
    if (!store_open(&store, plan, error) || !supervisor_start(&supervisor, error) ||
        !recorder_try(&sweep.recorder, error) || !store_begin(&store, error))
        return false;

    progress_init(&sweep.progress, plan, store.log);
    if (sweep.recorder.user_stacks_only)
        progress_say(&sweep.progress, WARNING
                     "stacks leave out the kernel; sysctl kernel.perf_event_paranoid=1 adds it");
    count_runs(&sweep);
    settle_old_debts(&sweep);
    do_rounds(&sweep);
    if (supervisor.interruptions)
        progress_say(&sweep.progress, "Interrupted: cleaning up. Interrupt again to skip that.");
    tear_down(&sweep);
    bool is_complete = sum_up(&sweep, error);
    progress_clear(&sweep.progress);
    return is_complete;
}
