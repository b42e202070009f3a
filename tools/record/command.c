#include "command.h"

#include "processes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_STOPS = 20000 }; /* two for each system call of the loader */

static bool is_named(const char *path, const char *const *names)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_strv_contains(names, name);
}

/* A traced program loses the privileges that its file would give it. */
static bool can_be_traced(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;
    return path && stat(path, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)) &&
           getxattr(path, "security.capability", NULL, 0) <= 0;
}

/* `sh -c 'PROGRAM ARGUMENT...'` is sure to become that program only if it is told to. */
static bool is_plain_shell_line(char *const *words)
{
    g_auto(GStrv) line = NULL;
    return is_named(words[0], (const char *[]){"sh", "dash", "bash", NULL}) &&
           g_strcmp0(words[1], "-c") == 0 && words[2] && !strpbrk(words[2], ";&|<>()`$\n") &&
           g_shell_parse_argv(words[2], NULL, &line, NULL) && can_be_traced(line[0]);
}

/* The parent traces this process, if it can, before it lets it through the gate. */
static _Noreturn void execute(char **words, Streams streams, int gate)
{
    char go;
    sigset_t none;
    sigemptyset(&none);
    if (read(gate, &go, 1) != 1)
        _exit(CANNOT_EXECUTE);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(streams.output, STDOUT_FILENO);
    if (streams.is_hidden) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(streams.output, STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }
    execvp(words[0], words);
    dprintf(STDERR_FILENO, "%s: %s: %s\n", program_invocation_short_name, words[0],
            g_strerror(errno));
    _exit(CANNOT_EXECUTE);
}

static void open_gate(Command *command)
{
    if (write(command->gate, "", 1) != 1)
        kill(command->pid, SIGKILL);
    close(command->gate);
}

static void note_end(Command *command, int status)
{
    command->pid = 0;
    command->status = process_ending(status);
}

/* Runs it to its next exec, or with PTRACE_SYSCALL its next system call. False if it has ended. */
static bool run_to_stop(Command *command, int request)
{
    for (long signal = 0;;) {
        int status;
        if (request != PTRACE_SEIZE)
            ptrace(request, command->pid, NULL, signal);
        if (waitpid(command->pid, &status, 0) < 0)
            return false;
        if (!WIFSTOPPED(status)) {
            note_end(command, status);
            return false;
        }
        if ((WSTOPSIG(status) & 0x7f) == SIGTRAP)
            return true;
        signal = status >> 16 ? 0 : WSTOPSIG(status);
        request = request == PTRACE_SEIZE ? PTRACE_CONT : request;
    }
}

static char *read_proc(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Such a program only sets something up, and then becomes the one that matters. */
static bool is_launcher(pid_t pid)
{
    g_autofree char *name = read_proc(pid, "comm");
    return is_named(g_strchomp(name),
                    (const char *[]){"env", "taskset", "numactl", "nice", "ionice", "chrt",
                                     "setarch", "setpriv", "prlimit", "stdbuf", NULL});
}

static bool awaits_libc(pid_t pid)
{
    g_autofree char *maps = read_proc(pid, "maps");
    return strstr(maps, "/ld-") && !strstr(maps, "/ld-musl") &&
           !g_regex_match_simple(" r-xp .*/libc[.-]", maps, G_REGEX_RAW, 0);
}

static void run_until_loaded(Command *command, bool is_shell)
{
    open_gate(command);
    bool runs =
        run_to_stop(command, PTRACE_SEIZE) && (!is_shell || run_to_stop(command, PTRACE_CONT));
    while (runs && is_launcher(command->pid))
        runs = run_to_stop(command, PTRACE_CONT);
    for (int stops = 0; runs && stops < MOST_STOPS && awaits_libc(command->pid); stops++)
        runs = run_to_stop(command, PTRACE_SYSCALL);
}

bool command_start(Command *command, char *const *given, Streams streams, bool load, GError **error)
{
    g_autofree char *program = g_find_program_in_path(given[0]);
    if (!program) {
        command->status = CANNOT_EXECUTE;
        return failure(error, "%s: there is no such program", given[0]);
    }
    g_auto(GStrv) words = g_strdupv((char **)given);
    bool is_shell = load && is_plain_shell_line(words);
    if (is_shell) {
        g_free(words[2]);
        words[2] = g_strconcat("exec ", given[2], NULL);
    }
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || (command->pid = fork()) < 0)
        return failure(error, "%s cannot be started: %s", words[0], g_strerror(errno));
    if (command->pid == 0) {
        close(gate[1]);
        execute(words, streams, gate[0]);
    }
    close(gate[0]);
    command->gate = gate[1];
    command->is_loaded =
        load && can_be_traced(words[0]) &&
        ptrace(PTRACE_SEIZE, command->pid, NULL,
               PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL) == 0;
    if (command->is_loaded)
        run_until_loaded(command, is_shell);
    return command->pid || failure(error, "%s ended with status %d before it could be recorded",
                                   words[0], command->status);
}

void command_release(Command *command)
{
    if (command->is_loaded)
        ptrace(PTRACE_DETACH, command->pid, NULL, NULL);
    else
        open_gate(command);
}

bool command_has_ended(Command *command)
{
    int status;
    if (command->pid && waitpid(command->pid, &status, WNOHANG) == command->pid)
        note_end(command, status);
    return !command->pid;
}

static void signal_all(const GArray *pids, int number)
{
    for (guint i = 0; i < pids->len; i++)
        kill(g_array_index(pids, pid_t, i), number);
}

void command_stop(Command *command)
{
    enum { GRACE = 10 * G_USEC_PER_SEC, PAUSE = G_USEC_PER_SEC / 50 };
    g_autoptr(GArray) family = processes_under(&command->pid, command->pid != 0);
    signal_all(family, SIGTERM);
    for (gint64 end = g_get_monotonic_time() + GRACE;
         family->len && g_get_monotonic_time() < end;) {
        g_usleep(PAUSE);
        g_autoptr(GArray) before = family;
        family = processes_under((pid_t *)(void *)before->data, before->len);
    }
    signal_all(family, SIGKILL);
    command_abandon(command);
}

void command_abandon(Command *command)
{
    if (!command->pid)
        return;
    kill(command->pid, SIGKILL);
    waitpid(command->pid, NULL, 0);
    command->pid = 0;
}
