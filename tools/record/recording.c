#include "recording.h"

#include "processes.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { ATTACH_ATTEMPTS = 5 };

static bool fail_as_library_did(hl_error *cause, GError **error)
{
    g_set_error_literal(error, TOOL_ERROR, STATUS_FAILED, hl_error_message(cause));
    hl_error_free(cause);
    return false;
}

static GArray *list_processes(const Recording *recording)
{
    GArray *family =
        processes_under((pid_t *)(void *)recording->roots->data, recording->roots->len);
    /* Recording the shell that runs us must not record perf, or ourselves. */
    g_autoptr(GArray) own = processes_under(&(pid_t){getpid()}, recording->request->pids->len > 0);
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

void recording_observe(Recording *recording)
{
    g_autoptr(GArray) family = list_processes(recording);
    for (guint i = 0; i < family->len; i++)
        hl_plan_observe(recording->plan, g_array_index(family, pid_t, i));
}

static bool start_perf(Recording *recording, const char *pids, const char *path, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, recording->request->perf, "record", "-o", path, "-p", pids,
                            NULL);
    g_strv_builder_addv(builder, (const char **)hl_plan_options(recording->plan));
    if (recording->most_seconds)
        g_strv_builder_add(builder, "--no-buildid-cache");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return truncate(path, 0) == 0 &&
           perf_start(&recording->perf, (const char *const *)words, recording->most_seconds, error);
}

/*
 * perf follows the children that are born later, but has to be told of those that exist. It fails
 * if one has just gone, and misses one that is born as it attaches; either shows in a second list.
 */
bool recording_attach(Recording *recording, const char *path, GError **error)
{
    for (int attempt = 1;;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GArray) before = list_processes(recording);
        g_autofree char *pids = join_pids(before);
        if (before->len == 0)
            return failure(error, "the processes have ended");
        bool has_started = start_perf(recording, pids, path, &cause);
        g_autoptr(GArray) after = list_processes(recording);
        g_autofree char *pids_now = join_pids(after);
        bool tries_again = !g_str_equal(pids, pids_now) && attempt++ < ATTACH_ATTEMPTS;
        if (has_started && !tries_again)
            return true;
        if (has_started)
            perf_stop(&recording->perf, NULL);
        else if (!tries_again && !hl_plan_reduce(recording->plan))
            return failure(error, "%s", cause ? cause->message : g_strerror(errno));
    }
}

static bool check_processes(const GArray *pids, GError **error)
{
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        if (kill(pid, 0) != 0)
            return errno == EPERM ? failure(error, "process %d is another user's; run: sudo %s ...",
                                            pid, program_invocation_short_name)
                                  : failure(error, "there is no process %d", pid);
    }
    return true;
}

bool request_check(const Request *request, GError **error)
{
    return perf_check(request->perf, error) && check_processes(request->pids, error);
}

bool recording_plan(Recording *recording, bool can_look, GError **error)
{
    const Request *request = recording->request;
    g_autoptr(GArray) family = list_processes(recording);
    pid_t first = g_array_index(recording->roots, pid_t, 0);
    if (family->len && kill(first, 0) != 0)
        first = g_array_index(family, pid_t, 0);
    hl_error *cause = NULL;
    recording->plan =
        hl_plan_new(can_look ? first : 0, request->frequency, request->stack_size, &cause);
    if (!recording->plan)
        return fail_as_library_did(cause, error);
    if (can_look)
        recording_observe(recording);
    return true;
}

bool recording_finish(Recording *recording, const char *path, const char *output, gint64 start,
                      gint64 end, GError **error)
{
    hl_error *cause = NULL;
    return perf_stop(&recording->perf, error) &&
           (hl_plan_finish(recording->plan, path, output, (uint64_t)start * 1000,
                           (uint64_t)end * 1000, &cause) ||
            fail_as_library_did(cause, error));
}

void recording_clear(Recording *recording)
{
    if (recording->perf.pid)
        perf_stop(&recording->perf, NULL);
    g_clear_pointer(&recording->plan, hl_plan_free);
}
