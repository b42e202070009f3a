#include "session.h"

#include "command.h"
#include "processes.h"
#include "recording.h"
#include "relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_LOOK = G_USEC_PER_SEC / 10, /* the time between looks at the processes then doubles */
    RAREST_LOOK = G_USEC_PER_SEC,
    GRACE = 2 * G_USEC_PER_SEC, /* for an interrupted command to end and print its figures */
};

typedef struct {
    const Request *request;
    int signals;
    Command command;
    Relay relay;
    Recording recording;
    char *told; /* what the user has been told will not be seen */
} Session;

/* The command has had the terminal's signals already, and gets any other from here. */
static bool is_interrupted(const Session *session)
{
    bool was_told = false;
    for (struct signalfd_siginfo info; read(session->signals, &info, sizeof info) == sizeof info;) {
        was_told |= info.ssi_signo != SIGCHLD;
        if (info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL && session->command.pid)
            kill(session->command.pid, (int)info.ssi_signo);
    }
    return was_told;
}

static void tell_unseen(Session *session)
{
    const char *unseen = hl_plan_unseen(session->recording.plan);
    if (*unseen && g_strcmp0(unseen, session->told) != 0 && !session->request->is_quiet) {
        g_autofree char *text = g_strescape(unseen, "\"");
        fprintf(stderr, "hotlock-record: the recording will not show %s\n", text);
    }
    g_free(session->told);
    session->told = g_strdup(unseen);
}

/* As with perf, the last recording becomes PATH.old; but only once there will be a new one. */
static bool begin_file(Session *session, GError **error)
{
    const char *path = session->request->path;
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL),
                    *old = g_strconcat(path, ".old", NULL);
    struct stat status = {0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return failure(error, "%s: is not a regular file", path);
    int fd = g_mkstemp(draft);
    if (fd < 0)
        return failure(error, "%s: %s", path, g_strerror(errno));
    close(fd);
    bool has_begun = recording_attach(&session->recording, draft, error) &&
                     (((!status.st_size || rename(path, old) == 0) && rename(draft, path) == 0) ||
                      failure(error, "%s: %s", path, g_strerror(errno)));
    if (!has_begun)
        unlink(draft);
    return has_begun;
}

static bool is_over(Session *session)
{
    return session->request->command ? command_has_ended(&session->command)
                                     : perf_has_ended(&session->recording.perf);
}

static void watch(Session *session)
{
    gint64 pause = FIRST_LOOK, next_look = g_get_monotonic_time() + pause, deadline = G_MAXINT64;
    for (gint64 now; (now = g_get_monotonic_time()) < deadline;) {
        if (is_interrupted(session))
            deadline = deadline == G_MAXINT64 && session->command.pid ? now + GRACE : now;
        if (is_over(session))
            break;
        if (now >= next_look) {
            recording_observe(&session->recording);
            pause = MIN(2 * pause, RAREST_LOOK);
            next_look = now + pause;
        }
        struct pollfd watched[] = {{session->signals, POLLIN}, {session->relay.from, POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), (int)((MIN(next_look, deadline) - now) / 1000));
        relay_pass(&session->relay);
    }
    /* A pipe holds no more than this, and what the command has left running may write for ever. */
    for (int reads = 0; reads < 32 && relay_pass(&session->relay); reads++)
        continue;
}

static bool prepare(Session *session, GError **error)
{
    const Request *request = session->request;
    if (!request_check(request, error))
        return false;
    bool records_command = request->pids->len == 0;
    if (request->command) {
        int output = relay_open(&session->relay);
        bool has_started = command_start(&session->command, request->command, (Streams){output},
                                         records_command, error);
        close(output);
        if (!has_started)
            return false;
    }
    if (records_command)
        g_array_append_val(session->recording.roots, session->command.pid);
    return recording_plan(&session->recording, !records_command || session->command.is_loaded,
                          error) &&
           begin_file(session, error);
}

static bool run(Session *session, GError **error)
{
    const Request *request = session->request;
    tell_unseen(session);
    gint64 start = g_get_monotonic_time();
    if (request->command)
        command_release(&session->command);
    watch(session);
    gint64 end = g_get_monotonic_time();
    bool was_cut_short =
        request->command && request->pids->len && perf_has_ended(&session->recording.perf);
    bool has_figures =
        request->command && !session->command.pid && !session->command.status && !was_cut_short;
    if (!recording_finish(&session->recording, request->path,
                          has_figures ? session->relay.kept->str : NULL, start,
                          was_cut_short ? 0 : end, error))
        return false;
    perf_cache(request->perf, hl_plan_binaries(session->recording.plan));
    tell_unseen(session);
    return !was_cut_short ||
           failure(error, "the recording ended before the command; did the server exit?");
}

bool session_record(const Request *request, int *status, GError **error)
{
    g_autoptr(GArray) roots = g_array_copy(request->pids);
    Session session = {request, process_take_signals(), .relay.from = -1,
                       .recording = {request, roots}};
    bool is_done = prepare(&session, error);
    if (is_done)
        is_done = run(&session, error);
    else
        command_abandon(&session.command);
    recording_clear(&session.recording);
    *status = session.command.status;
    relay_close(&session.relay);
    g_free(session.told);
    return is_done;
}
