#include "perf.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMED_OUT = 124 }; /* the exit status of timeout(1), which perf passes on */

static bool runs_quietly(const char *const *words)
{
    int status;
    return g_spawn_sync(NULL, (char **)words, NULL,
                        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                            G_SPAWN_STDERR_TO_DEV_NULL,
                        NULL, NULL, NULL, NULL, &status, NULL) &&
           status == 0;
}

bool perf_check(const char *program, GError **error)
{
    if (runs_quietly((const char *[]){program, "--version", NULL}))
        return true;
    if (!g_str_equal(program, "perf"))
        return failure(error, "%s cannot be run", program);
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_ID);
    const char *command = g_strcmp0(system, "ubuntu") == 0 ? "apt install linux-tools-$(uname -r)"
                          : g_file_test("/etc/debian_version", G_FILE_TEST_EXISTS)
                              ? "apt install linux-perf"
                              : "dnf install perf";
    return failure(error, "perf is not installed; run: sudo %s", command);
}

void perf_cache(const char *program, const char *paths)
{
    if (*paths)
        runs_quietly((const char *[]){program, "buildid-cache", "--add", paths, NULL});
}

/* The first lines that say something. perf opens with one that says only "Error:". */
static bool fail_as_perf_did(const Perf *perf, GError **error)
{
    char text[512] = {0};
    if (pread(perf->messages, text, sizeof text - 1, 0) < 0)
        *text = '\0';
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) reason = g_string_new(NULL);
    for (char **line = lines; *line && reason->len < 60; line++)
        if (*g_strstrip(*line) && !g_str_equal(*line, "Error:") && **line != '[')
            g_string_append_printf(reason, "%s%s", reason->len ? " " : ": ", *line);
    return failure(error, "perf cannot record%s", reason->str);
}

/* Its own session keeps it from the terminal's signals. */
static void detach(G_GNUC_UNUSED void *nothing)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool perf_start(Perf *perf, const char *const *words, unsigned most_seconds, GError **error)
{
    g_autofree char *seconds = g_strdup_printf("%u", most_seconds);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add_many(builder, "--", most_seconds ? "timeout" : NULL, seconds, NULL);
    g_strv_builder_add(builder, "cat");
    g_auto(GStrv) line = g_strv_builder_end(builder);
    int output;
    perf->messages = memfd_create("messages", MFD_CLOEXEC);
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)line, NULL,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, detach, NULL,
            -1, -1, perf->messages, NULL, NULL, 0, &perf->pid, &perf->input, &output, NULL, error))
        return false;
    char echo = '\n';
    bool is_ready =
        write(perf->input, &echo, 1) == 1 && read(output, &echo, 1) == 1 && echo == '\n';
    close(output);
    if (is_ready)
        return true;
    return perf_stop(perf, error) && failure(error, "perf ended before it had recorded anything");
}

bool perf_has_ended(const Perf *perf)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)perf->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* When its processes end first, perf ends cat with SIGTERM, and then itself with the same. */
bool perf_stop(Perf *perf, GError **error)
{
    int status = 0;
    close(perf->input);
    waitpid(perf->pid, &status, 0);
    perf->pid = 0;
    bool is_whole = status == 0 || (WIFEXITED(status) && WEXITSTATUS(status) == TIMED_OUT) ||
                    (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) ||
                    fail_as_perf_did(perf, error);
    close(perf->messages);
    return is_whole;
}
