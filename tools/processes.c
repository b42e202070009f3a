#include "processes.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

typedef struct {
    pid_t pid;
    pid_t parent;
} Process;

static bool read_process(const char *name, Process *process)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/stat", name);
    g_autofree char *line = NULL;
    if (!g_ascii_isdigit(*name) || !g_file_get_contents(path, &line, NULL, NULL))
        return false;
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *end = strrchr(line, ')');
    if (!end || strlen(end) < strlen(") S 1") || end[2] == 'Z')
        return false;
    *process = (Process){(pid_t)strtol(name, NULL, 10), (pid_t)strtol(end + 4, NULL, 10)};
    return true;
}

static GArray *living_processes(void)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    Process process;
    for (const char *name; proc && (name = g_dir_read_name(proc));)
        if (read_process(name, &process))
            g_array_append_val(processes, process);
    return processes;
}

GArray *processes_under(const pid_t *roots, size_t count)
{
    g_autoptr(GArray) others = living_processes();
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(members, GINT_TO_POINTER(roots[i]));

    /* Pids wrap around, so a child can be listed before its parent. */
    GArray *family = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (bool grew = true; grew;) {
        guint left = 0;
        for (guint i = 0; i < others->len; i++) {
            Process process = g_array_index(others, Process, i);
            if (g_hash_table_contains(members, GINT_TO_POINTER(process.pid)) ||
                g_hash_table_contains(members, GINT_TO_POINTER(process.parent))) {
                g_hash_table_add(members, GINT_TO_POINTER(process.pid));
                g_array_append_val(family, process.pid);
            } else {
                g_array_index(others, Process, left++) = process;
            }
        }
        grew = left < others->len;
        g_array_set_size(others, left);
    }
    return family;
}

int process_ending(int status)
{
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_take_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* not nohup */
        sigaddset(&set, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN); /* losing the reader of our output is no reason to stop */
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}
