#include "worker.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Worker {
    GThread *thread; /* NULL while it is idle */
    int done;
    gint64 started;
    GMutex lock;
    char *activity; /* under the lock; NULL once the profile is open */

    /* Only the thread touches these while it runs. */
    Job *job;
    hl_profile *profile;
    Source *source; /* of the profile */
    char **opening; /* likewise */
};

static void question_clear(void *data)
{
    Question *question = data;
    g_strfreev(question->settings);
    hl_result_free(question->result);
    g_free(question->failure);
}

GArray *questions_new(void)
{
    GArray *questions = g_array_new(FALSE, FALSE, sizeof(Question));
    g_array_set_clear_func(questions, question_clear);
    return questions;
}

char ***questions_add(GArray *questions, const char *title, char **settings)
{
    g_array_append_vals(questions, &(Question){title, g_strdupv(settings)}, 1);
    return &g_array_index(questions, Question, questions->len - 1).settings;
}

void job_free(Job *job)
{
    source_unref(job->source);
    g_strfreev(job->opening);
    g_clear_pointer(&job->questions, g_array_unref);
    g_strfreev(job->events);
    g_free(job->failure);
    g_free(job);
}

static void set_activity(Worker *worker, char *activity)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    g_free(worker->activity);
    worker->activity = activity;
}

static void note_progress(const char *activity, double done, void *worker)
{
    set_activity(worker, done < 0.995 ? g_strdup_printf("%s %.0f%%", activity, 100 * done) : NULL);
}

static void close_profile(Worker *worker)
{
    g_clear_pointer(&worker->profile, hl_profile_free);
    g_clear_pointer(&worker->source, source_unref);
    g_clear_pointer(&worker->opening, g_strfreev);
    malloc_trim(0); /* else a process that runs for hours keeps the most that it ever needed */
}

static void open_profile(Worker *worker, Job *job)
{
    if (worker->profile && worker->source == job->source &&
        g_strv_equal((const char *const *)worker->opening, (const char *const *)job->opening))
        return;
    close_profile(worker);
    g_autoptr(hl_options) options = settings_to_options(job->opening, &job->failure);
    if (!options)
        return;
    hl_error *error = NULL;
    hl_options_set_progress(options, note_progress, worker);
    worker->profile = hl_profile_open((const char *const *)job->source->paths->pdata,
                                      job->source->paths->len, options, &error);
    set_activity(worker, NULL);
    worker->source = source_ref(job->source);
    worker->opening = g_strdupv(job->opening);
    if (!worker->profile)
        job->failure = take_message(error);
}

static void answer(hl_profile *profile, Question *question)
{
    g_autoptr(hl_options) options = settings_to_options(question->settings, &question->failure);
    hl_error *error = NULL;
    if (options && !(question->result = hl_query(profile, options, &error)))
        question->failure = take_message(error);
}

static char **list_events(const hl_profile *profile)
{
    g_autoptr(GStrvBuilder) events = g_strv_builder_new();
    const char *name;
    for (size_t i = 0; (name = hl_profile_event(profile, i)); i++)
        g_strv_builder_add(events, name);
    return g_strv_builder_end(events);
}

static void *work(void *data)
{
    Worker *worker = data;
    Job *job = worker->job;
    open_profile(worker, job);
    for (guint i = 0; worker->profile && i < job->questions->len; i++) {
        Question *question = &g_array_index(job->questions, Question, i);
        if (!question->is_fallback || question[-1].failure)
            answer(worker->profile, question);
    }
    job->events = worker->profile ? list_events(worker->profile) : NULL;
    eventfd_write(worker->done, 1);
    return NULL;
}

Worker *worker_new(void)
{
    Worker *worker = g_new0(Worker, 1);
    worker->done = eventfd(0, EFD_CLOEXEC);
    g_mutex_init(&worker->lock);
    return worker;
}

void worker_free(Worker *worker)
{
    close_profile(worker);
    g_mutex_clear(&worker->lock);
    close(worker->done);
    g_free(worker);
}

int worker_fd(const Worker *worker)
{
    return worker->done;
}

bool worker_is_busy(const Worker *worker)
{
    return worker->thread;
}

void worker_start(Worker *worker, Job *job)
{
    worker->job = job;
    worker->started = g_get_monotonic_time();
    worker->thread = g_thread_new("worker", work, worker);
}

Job *worker_finish(Worker *worker)
{
    eventfd_read(worker->done, &(eventfd_t){0});
    g_thread_join(g_steal_pointer(&worker->thread));
    return g_steal_pointer(&worker->job);
}

gint64 worker_time(const Worker *worker)
{
    return g_get_monotonic_time() - worker->started;
}

char *worker_progress(Worker *worker)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    return g_strdup_printf("%s, %.1f s", worker->activity ?: "working",
                           (double)worker_time(worker) / G_USEC_PER_SEC);
}
