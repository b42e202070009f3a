#include "live.h"

#include "../record/command.h"
#include "../record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    KEPT_OUTPUT = 16 << 10,
    SPARE_SECONDS = 2, /* after which perf ends by itself, should this process be stopped */
};

struct Live {
    gint64 length; /* of a recording */
    int news;      /* an eventfd for the browser */
    int nudge;     /* and one for the thread */
    GThread *thread;

    /* The thread's own, once it runs. */
    Command command;
    int output; /* the command's, or -1 */
    GString *kept_output;
    Recording recording;
    Source *draft; /* that perf is writing, or NULL */
    gint64 start;
    bool has_published;

    GMutex lock; /* for the rest */
    LiveState state;
    Source *newest;
    char *ending;
};

LiveState live_state(Live *live)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    return live->state;
}

static void set_state(Live *live, LiveState state)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    if (live->state != LIVE_ENDED)
        live->state = state;
    eventfd_write(live->nudge, 1);
}

void live_freeze(Live *live, bool is_frozen)
{
    set_state(live, is_frozen ? LIVE_FROZEN : LIVE_RECORDING);
}

/* A recording that the browser has not yet taken is dropped. */
static void publish(Live *live, Source *source)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    source_unref(live->newest);
    live->newest = source;
    eventfd_write(live->news, 1);
}

static void publish_ending(Live *live, const char *why)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    live->state = LIVE_ENDED;
    live->ending = g_strdup(why);
    eventfd_write(live->news, 1);
}

int live_fd(const Live *live)
{
    return live->news;
}

Source *live_take(Live *live)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    return g_steal_pointer(&live->newest);
}

char *live_take_ending(Live *live)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    eventfd_read(live->news, &(eventfd_t){0});
    return g_steal_pointer(&live->ending);
}

/* False if there was nothing to read. */
static bool keep_output(Live *live)
{
    char buffer[KEPT_OUTPUT];
    ssize_t size = live->output < 0 ? 0 : read(live->output, buffer, sizeof buffer);
    if (size == 0 && live->output >= 0) {
        close(live->output);
        live->output = -1;
    }
    if (size <= 0)
        return false;
    GString *kept = g_string_append_len(live->kept_output, buffer, size);
    g_string_erase(kept, 0, (gssize)(kept->len - MIN(kept->len, KEPT_OUTPUT)));
    return true;
}

static void pause_briefly(Live *live)
{
    struct pollfd watched[] = {{live->nudge, POLLIN}, {live->output, POLLIN}};
    poll(watched, G_N_ELEMENTS(watched), TICK_MS);
    eventfd_read(live->nudge, &(eventfd_t){0});
    keep_output(live);
}

/* A new plan each time, since a plan remembers every process that it has seen. */
static bool begin_recording(Live *live, bool can_look, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "%T");
    live->draft = source_new();
    const char *path = source_add_empty(live->draft, name, error);
    bool has_begun = path && recording_plan(&live->recording, can_look, error) &&
                     recording_attach(&live->recording, path, error);
    live->start = g_get_monotonic_time();
    return has_begun;
}

static void drop_recording(Live *live)
{
    recording_clear(&live->recording);
    g_clear_pointer(&live->draft, source_unref);
}

static bool command_is_over(Live *live)
{
    return live->recording.request->command && command_has_ended(&live->command);
}

static bool complete_recording(Live *live, GError **error)
{
    Recording *recording = &live->recording;
    while (g_get_monotonic_time() < live->start + live->length && !command_is_over(live) &&
           !perf_has_ended(&recording->perf) && live_state(live) == LIVE_RECORDING)
        pause_briefly(live);
    if (live_state(live) != LIVE_RECORDING)
        return true;
    recording_observe(recording);
    gint64 end = perf_has_ended(&recording->perf) ? 0 : g_get_monotonic_time();
    if (!recording_finish(recording, live->draft->paths->pdata[0], NULL, live->start, end, error))
        return false;
    /* The last moments of a program say less than the recording that is on the screen. */
    if (live->has_published && g_get_monotonic_time() - live->start < live->length / 2)
        return true;
    live->has_published = true;
    publish(live, g_steal_pointer(&live->draft));
    return true;
}

static void *record_on(void *data)
{
    Live *live = data;
    g_autoptr(GError) error = NULL;
    while (!error && live_state(live) != LIVE_ENDED) {
        if (live->draft) {
            complete_recording(live, &error);
            drop_recording(live);
        } else if (live_state(live) == LIVE_FROZEN) {
            pause_briefly(live);
        } else if (command_is_over(live)) {
            (void)failure(&error, "the command has ended, with status %d", live->command.status);
        } else {
            begin_recording(live, true, &error);
        }
    }
    drop_recording(live);
    if (error)
        publish_ending(live, error->message);
    return NULL;
}

void live_go_on(Live *live)
{
    live->thread = g_thread_new("recorder", record_on, live);
}

static bool start_command(Live *live, GError **error)
{
    const Request *request = live->recording.request;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return failure(error, "%s cannot be started: %s", *request->command, g_strerror(errno));
    live->output = ends[0];
    fcntl(live->output, F_SETFL, O_NONBLOCK);
    bool has_started = command_start(&live->command, request->command, (Streams){ends[1], true},
                                     request->pids->len == 0, error);
    close(ends[1]);
    if (request->pids->len == 0)
        g_array_append_val(live->recording.roots, live->command.pid);
    return has_started;
}

Live *live_new(const Request *request, double seconds, GError **error)
{
    Live *live = g_new(Live, 1);
    *live = (Live){
        (gint64)(seconds * G_USEC_PER_SEC),
        .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .output = -1,
        .kept_output = g_string_new(NULL),
        .recording = {request, g_array_copy(request->pids), (unsigned)seconds + 1 + SPARE_SECONDS},
    };
    g_mutex_init(&live->lock);
    if (!request_check(request, error) || (request->command && !start_command(live, error)) ||
        !begin_recording(live, request->pids->len || live->command.is_loaded, error)) {
        command_abandon(&live->command);
        live_free(live);
        return NULL;
    }
    if (request->command)
        command_release(&live->command);
    return live;
}

void live_free(Live *live)
{
    if (!live)
        return;
    set_state(live, LIVE_ENDED);
    if (live->thread)
        g_thread_join(live->thread);
    drop_recording(live);
    command_stop(&live->command);
    /* What the command has left running may write for ever. */
    for (int reads = 0; reads < 8 && keep_output(live); reads++)
        continue;
    fwrite(live->kept_output->str, 1, live->kept_output->len, stdout);
    g_string_free(live->kept_output, TRUE);
    g_array_unref(live->recording.roots);
    source_unref(live->newest);
    g_free(live->ending);
    g_mutex_clear(&live->lock);
    close(live->output);
    close(live->nudge);
    close(live->news);
    g_free(live);
}
