#include "job.h"

#include "processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE = 3 * G_USEC_PER_SEC, /* from SIGTERM to SIGKILL */
    ECHO = G_USEC_PER_SEC / 2,  /* a signal often comes twice: to the process, and to its group */
};

bool supervisor_start(Supervisor *supervisor, GError **error)
{
    supervisor->signals = process_take_signals();
    return supervisor->signals >= 0 || failure(error, "cannot take signals: %s", g_strerror(errno));
}

bool supervisor_is_interrupted(Supervisor *supervisor)
{
    struct signalfd_siginfo info;
    while (read(supervisor->signals, &info, sizeof info) == sizeof info) {
        gint64 now = g_get_monotonic_time();
        if (info.ssi_signo == SIGCHLD ||
            (supervisor->interruptions && now < supervisor->interrupted_at + ECHO))
            continue;
        supervisor->interruptions++;
        supervisor->interrupted_at = now;
    }
    return supervisor->interruptions > 0;
}

static _Noreturn void execute(char **words)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0); /* so that a script's `kill 0` spares the keeper */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execvp(words[0], words);
    dprintf(STDERR_FILENO, "%s: %s\n", words[0], g_strerror(errno));
    _exit(CANNOT_EXECUTE);
}

static void signal_descendants(int number)
{
    pid_t self = getpid();
    g_autoptr(GArray) family = processes_under(&self, 1);
    for (guint i = 0; i < family->len; i++)
        if (g_array_index(family, pid_t, i) != self)
            kill(g_array_index(family, pid_t, i), number);
}

/* Gives up on processes that it may not signal, such as those under sudo. */
static void end_descendants(void)
{
    gint64 start = g_get_monotonic_time();
    signal_descendants(SIGTERM);
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        gint64 waited = g_get_monotonic_time() - start;
        if (reaped > 0)
            continue;
        if (waited > 2 * GRACE)
            return;
        if (waited > GRACE)
            signal_descendants(SIGKILL);
        g_usleep(G_USEC_PER_SEC / 100);
    }
}

static _Noreturn void keep(Supervisor *supervisor, char **words, int output, int lifeline)
{
    /* Its own session and name keep it from the terminal's signals, and from killall. */
    setsid();
    prctl(PR_SET_NAME, "sweep-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    pid_t command = fork();
    if (command == 0)
        execute(words);

    struct pollfd watched[] = {{lifeline, POLLIN}, {supervisor->signals, POLLIN}};
    while (command > 0 && !watched[0].revents) {
        int status;
        supervisor_is_interrupted(supervisor); /* only to empty the queue */
        for (pid_t reaped; (reaped = waitpid(-1, &status, WNOHANG)) > 0;)
            if (reaped == command)
                _exit(process_ending(status));
        poll(watched, G_N_ELEMENTS(watched), -1);
    }
    end_descendants();
    _exit(CANNOT_EXECUTE);
}

static bool must_stop(Supervisor *supervisor, const Job *job)
{
    return supervisor_is_interrupted(supervisor) &&
           (!job->is_clean_up || supervisor->interruptions > 1);
}

/* The keeper is still there when this returns one of the JOB_ endings. */
static int await_keeper(Supervisor *supervisor, const Job *job, pid_t keeper)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)job->timeout * G_USEC_PER_SEC;
    for (;;) {
        int status;
        bool is_stopped = must_stop(supervisor, job);
        if (waitpid(keeper, &status, WNOHANG) == keeper)
            return process_ending(status);
        if (is_stopped)
            return JOB_INTERRUPTED;
        if (job->timeout && g_get_monotonic_time() >= deadline)
            return JOB_TIMED_OUT;
        supervisor->tick(supervisor->data);
        poll(&(struct pollfd){supervisor->signals, POLLIN}, 1, 1000);
    }
}

int job_run(Supervisor *supervisor, const Job *job)
{
    /* A server that an earlier job started may still be writing to the old file. */
    unlink(job->output);
    if (must_stop(supervisor, job))
        return JOB_INTERRUPTED;
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return JOB_NOT_STARTED;
    int output = open(job->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    pid_t keeper = output < 0 ? -1 : fork();
    if (keeper == 0) {
        close(lifeline[1]);
        keep(supervisor, job->words, output, lifeline[0]);
    }
    int ending = keeper < 0 ? JOB_NOT_STARTED : await_keeper(supervisor, job, keeper);
    close(lifeline[0]);
    close(lifeline[1]);
    if (output >= 0)
        close(output);
    if (keeper > 0 && ending < 0)
        waitpid(keeper, NULL, 0);
    return ending;
}

bool job_succeeded(int ending, const char *what, GError **error)
{
    switch (ending) {
    case 0:
        return true;
    case JOB_INTERRUPTED:
        return failure(error, "%s was interrupted", what);
    case JOB_TIMED_OUT:
        return failure(error, "%s ran into --timeout", what);
    case JOB_NOT_STARTED:
        return failure(error, "%s could not be started: %s", what, g_strerror(errno));
    default:
        if (ending > SIGNALLED && ending < SIGNALLED + SIGRTMIN)
            return failure(error, "%s ended with status %d (%s)", what, ending,
                           g_strsignal(ending - SIGNALLED));
        return failure(error, "%s ended with status %d", what, ending);
    }
}
