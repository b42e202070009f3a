#include "record/sleepers.h"

#include <linux/futex.h>

/* Empty if the thread has gone, or may not be looked at. */
static char *read_about(const Sleeper *thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", thread->pid, thread->tid, name);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Zero unless it is asleep. */
static uint64_t count_switches(const Sleeper *thread)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    g_autofree char *status = read_about(thread, "status");
    const char *line = strstr(status, "\nState:\tS") ? strstr(status, label) : NULL;
    return line ? g_ascii_strtoull(line + strlen(label), NULL, 10) : 0;
}

/* A mutex sleeps while its word is 2, which says that it has waiters. */
static bool waits_for_mutex(const Sleeper *thread)
{
    /* NUMBER WORD OPERATION VALUE ... */
    g_autofree char *call = read_about(thread, "syscall");
    g_auto(GStrv) words = g_strsplit(call, " ", 5);
    if (g_strv_length(words) < 5)
        return false;
    int command = (int)g_ascii_strtoull(words[2], NULL, 16) & FUTEX_CMD_MASK;
    return command == FUTEX_LOCK_PI || (command == FUTEX_WAIT && g_str_equal(words[3], "0x2"));
}

/* PostgreSQL has futexes only for LWLocks, and tells of a heavyweight lock in its title. */
static bool may_wait_for_lock(Sleeper *thread, bool is_postgres)
{
    g_autofree char *place = read_about(thread, "wchan");
    g_autofree char *title = is_postgres ? read_about(thread, "cmdline") : g_strdup("");
    if (!strstr(place, "futex") && !g_str_has_suffix(g_strchomp(title), " waiting"))
        return false;
    thread->is_on_lock = is_postgres || waits_for_mutex(thread);
    return true;
}

void sleepers_find(GArray *sleepers, int pid, bool is_postgres)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        Sleeper thread = {pid, (int)g_ascii_strtoll(name, NULL, 10),
                          (uint64_t)g_get_monotonic_time() * 1000};
        thread.switches = count_switches(&thread);
        if (thread.switches && may_wait_for_lock(&thread, is_postgres))
            g_array_append_val(sleepers, thread);
    }
}

bool sleeper_has_slept_since(const Sleeper *sleeper, uint64_t start)
{
    return sleeper->seen < start && count_switches(sleeper) == sleeper->switches;
}
