#include "session.h"

#include "command.h"
#include "perf.h"
#include "processes.h"
#include "relay.h"

#include <errno.h>
#include <hotlock.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ATTACH_ATTEMPTS = 5,
    FIRST_LOOK = G_USEC_PER_SEC / 10, /* the time between looks at the processes then doubles */
    RAREST_LOOK = G_USEC_PER_SEC,
    GRACE = 2 * G_USEC_PER_SEC, /* for an interrupted command to end and print its figures */
};

typedef struct {
    const Request *request;
    int signals;
    Command command;
    Relay relay;
    hl_plan *plan;
    Perf perf;
    GArray *roots; /* pid_t: these and their descendants are recorded */
    char *told;    /* what the user has been told will not be seen */
} Session;

static bool fail_as_library_did(hl_error *cause, GError **error)
{
    g_set_error_literal(error, TOOL_ERROR, STATUS_FAILED, hl_error_message(cause));
    hl_error_free(cause);
    return false;
}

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

static GArray *list_processes(const Session *session)
{
    GArray *family = processes_under((pid_t *)(void *)session->roots->data, session->roots->len);
    /* Recording the shell that runs us must not record perf, or ourselves. */
    g_autoptr(GArray) own = processes_under(&(pid_t){getpid()}, session->request->pids->len > 0);
    for (guint i = family->len; i-- > 0;)
        for (guint k = 0; k < own->len; k++)
            if (i < family->len && g_array_index(family, pid_t, i) == g_array_index(own, pid_t, k))
                g_array_remove_index(family, i);
    return family;
}

static char *join_pids(const GArray *pids)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < pids->len; i++)
        g_string_append_printf(list, "%s%d", i ? "," : "", g_array_index(pids, pid_t, i));
    return g_string_free(list, FALSE);
}

static void observe(Session *session)
{
    g_autoptr(GArray) family = list_processes(session);
    for (guint i = 0; i < family->len; i++)
        hl_plan_observe(session->plan, g_array_index(family, pid_t, i));
}

static void tell_unseen(Session *session)
{
    const char *unseen = hl_plan_unseen(session->plan);
    if (*unseen && g_strcmp0(unseen, session->told) != 0 && !session->request->is_quiet) {
        g_autofree char *text = g_strescape(unseen, "\"");
        fprintf(stderr, "hotlock-record: the recording will not show %s\n", text);
    }
    g_free(session->told);
    session->told = g_strdup(unseen);
}

static bool start_perf(Session *session, const char *pids, const char *path, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, session->request->perf, "record", "-o", path, "-p", pids,
                            NULL);
    g_strv_builder_addv(builder, (const char **)hl_plan_options(session->plan));
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return truncate(path, 0) == 0 && perf_start(&session->perf, (const char *const *)words, error);
}

/*
 * perf follows the children that are born later, but has to be told of those that exist. It fails
 * if one has just gone, and misses one that is born as it attaches; either shows in a second list.
 */
static bool attach(Session *session, const char *path, GError **error)
{
    for (int attempt = 1;;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GArray) before = list_processes(session);
        g_autofree char *pids = join_pids(before);
        if (before->len == 0)
            return failure(error, "the processes have ended");
        bool has_started = start_perf(session, pids, path, &cause);
        g_autoptr(GArray) after = list_processes(session);
        g_autofree char *pids_now = join_pids(after);
        bool tries_again = !g_str_equal(pids, pids_now) && attempt++ < ATTACH_ATTEMPTS;
        if (has_started && !tries_again)
            return true;
        if (has_started)
            perf_stop(&session->perf, NULL);
        else if (!tries_again && !hl_plan_reduce(session->plan))
            return failure(error, "%s", cause ? cause->message : g_strerror(errno));
    }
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
    bool has_begun = attach(session, draft, error) &&
                     (((!status.st_size || rename(path, old) == 0) && rename(draft, path) == 0) ||
                      failure(error, "%s: %s", path, g_strerror(errno)));
    if (!has_begun)
        unlink(draft);
    return has_begun;
}

static bool is_over(Session *session)
{
    return session->request->command ? command_has_ended(&session->command)
                                     : perf_has_ended(&session->perf);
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
            observe(session);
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

static bool check_processes(const GArray *pids, GError **error)
{
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        if (kill(pid, 0) != 0)
            return errno == EPERM
                       ? failure(error,
                                 "process %d is another user's; run: sudo hotlock-record ...", pid)
                       : failure(error, "there is no process %d", pid);
    }
    return true;
}

static bool prepare(Session *session, GError **error)
{
    const Request *request = session->request;
    if (!perf_check(request->perf, error) || !check_processes(request->pids, error))
        return false;
    bool records_command = request->pids->len == 0;
    if (request->command) {
        int output = relay_open(&session->relay);
        bool has_started =
            command_start(&session->command, request->command, output, records_command, error);
        close(output);
        if (!has_started)
            return false;
    }
    if (records_command)
        g_array_append_val(session->roots, session->command.pid);
    pid_t first = records_command && !session->command.is_loaded
                      ? 0
                      : g_array_index(session->roots, pid_t, 0);
    hl_error *cause = NULL;
    if (!(session->plan = hl_plan_new(first, request->frequency, request->stack_size, &cause)))
        return fail_as_library_did(cause, error);
    if (first)
        observe(session);
    return begin_file(session, error);
}

static bool run(Session *session, GError **error)
{
    const Request *request = session->request;
    tell_unseen(session);
    uint64_t start = (uint64_t)g_get_monotonic_time() * 1000;
    if (request->command)
        command_release(&session->command);
    watch(session);
    uint64_t end = (uint64_t)g_get_monotonic_time() * 1000;
    bool was_cut_short = request->command && request->pids->len && perf_has_ended(&session->perf);
    if (!perf_stop(&session->perf, error))
        return false;
    bool has_figures =
        request->command && !session->command.pid && !session->command.status && !was_cut_short;
    hl_error *cause = NULL;
    if (!hl_plan_finish(session->plan, request->path, has_figures ? session->relay.kept->str : NULL,
                        start, was_cut_short ? 0 : end, &cause))
        return fail_as_library_did(cause, error);
    perf_cache(request->perf, hl_plan_binaries(session->plan));
    tell_unseen(session);
    return !was_cut_short ||
           failure(error, "the recording ended before the command; did the server exit?");
}

bool session_record(const Request *request, int *status, GError **error)
{
    g_autoptr(GArray) roots = g_array_copy(request->pids);
    Session session = {request, process_take_signals(), .relay.from = -1, .roots = roots};
    bool is_done = prepare(&session, error);
    if (is_done)
        is_done = run(&session, error);
    else
        command_abandon(&session.command);
    if (session.perf.pid)
        perf_stop(&session.perf, NULL);
    *status = session.command.status;
    relay_close(&session.relay);
    hl_plan_free(session.plan);
    g_free(session.told);
    return is_done;
}
