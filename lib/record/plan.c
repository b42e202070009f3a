#include "record/plan.h"

#include "base/error.h"
#include "base/text.h"
#include "record/lwlocks.h"
#include "record/roles.h"
#include "record/sleepers.h"

#include <errno.h>

/* Bytes of stack that are copied. A sleep needs the frames near its lock, and there may be many. */
enum { SAMPLE_STACK = 16384, MARKER_STACK = 8192 };

/* One thread of perf's must compress the stacks of all CPUs, which limits their samples in all. */
enum { USUAL_FREQUENCY = 997, MOST_COPIES_A_SECOND = 8000 };

struct Plan {
    Abilities abilities;
    Sampling asked;
    Probes probes;
    uint64_t probed_code; /* where the code that has the probes is mapped */
    bool has_new_options; /* perf and the kernel are taken to be of 2021 or later */

    StringPool *strings;
    GPtrArray *options;
    GKeyFile *notes;
    GString *lock_names;
    GString *binaries;
    GHashTable *looks;   /* by pid, how often its mappings were read */
    GHashTable *servers; /* where the programs of those whose locks have names are mapped */
    const char *names_problem;
    const char *unprobed; /* a program that the breakpoints do not reach */
    GArray *sleepers;
    unsigned stuck, maybe_stuck; /* how many of those slept throughout, on a lock or perhaps so */
};

static void add_option(Plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_option(Plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(plan->options, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* PostgreSQL's heavyweight locks make no system call of their own. */
static bool uses_breakpoints(const Plan *plan)
{
    return plan->probes.is_postgres || !plan->abilities.has_tracepoints;
}

static bool copies_stacks(const Plan *plan)
{
    return (plan->asked.stack_size || !plan->probes.has_frame_pointers) &&
           plan->abilities.has_registers;
}

static unsigned frequency_of(const Plan *plan)
{
    unsigned most = copies_stacks(plan) ? MOST_COPIES_A_SECOND / g_get_num_processors() : UINT_MAX;
    return plan->asked.frequency ?: MIN(USUAL_FREQUENCY, most | 1);
}

static bool is_traced(const Plan *plan, const Probe *probe)
{
    return probe->is_timer && plan->abilities.has_tracepoints;
}

/* Those that were found get the breakpoints in turn. */
static bool is_watched(const Plan *plan, size_t probe)
{
    unsigned before = 0;
    for (size_t i = 0; i < probe; i++)
        before += plan->probes.probes[i].address != 0;
    return plan->probes.probes[probe].address && !is_traced(plan, &plan->probes.probes[probe]) &&
           before < plan->abilities.breakpoints;
}

static void add_marker(Plan *plan, const char *event, const char *known_as, Marker marker)
{
    add_option(plan, "--event=%s", event);
    g_key_file_set_string(plan->notes, NOTES_MARKERS, known_as, marker_name(marker));
}

static void add_tracepoint(Plan *plan, const char *name, Marker marker)
{
    add_marker(plan, name, name, marker);
}

static void add_markers(Plan *plan)
{
    g_key_file_remove_group(plan->notes, NOTES_MARKERS, NULL);
    for (size_t i = 0; uses_breakpoints(plan) && i < plan->probes.count; i++) {
        NumberText address = text_hex(plan->probes.probes[i].address);
        if (is_watched(plan, i))
            add_marker(plan, string_pool_printf(plan->strings, "mem:%s:x:u", address.text),
                       address.text, plan->probes.probes[i].marker);
    }
    if (!uses_breakpoints(plan))
        add_tracepoint(plan, "syscalls:sys_enter_futex", MARKER_FUTEX);
    if (plan->abilities.has_tracepoints)
        add_tracepoint(plan, "syscalls:sys_enter_clock_nanosleep", MARKER_SLEEP);
    /* Up to version 15, this is how pg_usleep() sleeps. */
    if (plan->abilities.has_tracepoints && plan->probes.is_postgres)
        add_tracepoint(plan, "syscalls:sys_enter_pselect6", MARKER_SLEEP);
    /* Sleeps that no signal can end are for disks and the kernel's locks, and are few. */
    if (plan->abilities.has_tracepoints) {
        add_option(plan, "--event=sched:sched_switch");
        add_option(plan, "--filter=prev_state & 2");
    }
}

static void choose_options(Plan *plan)
{
    const Abilities *abilities = &plan->abilities;
    g_ptr_array_set_size(plan->options, 0);
    const char *stacks = copies_stacks(plan)
                             ? string_pool_printf(plan->strings, ",call-graph=dwarf,stack-size=%u",
                                                  plan->asked.stack_size ?: SAMPLE_STACK)
                             : "";
    add_option(plan,
               abilities->can_sample_kernel ? "--event=cpu-clock/freq=%u%s,name=cpu-clock/"
                                            : "--event=cpu-clock/freq=%u%s,name='cpu-clock:u'/u",
               frequency_of(plan), stacks);
    add_markers(plan);
    add_option(plan, "--count=1");
    add_option(plan, "--call-graph=%s",
               copies_stacks(plan) ? string_pool_printf(plan->strings, "dwarf,%u",
                                                        plan->asked.stack_size ?: MARKER_STACK)
                                   : "fp");
    add_option(plan, "--switch-events");
    add_option(plan, "--data");
    add_option(plan, "--sample-cpu");
    add_option(plan, "--clockid=monotonic");
    if (abilities->has_registers)
        add_option(plan, "--user-regs");
    if (!abilities->can_sample_kernel)
        add_option(plan, "--user-callchains");
    if (plan->has_new_options) {
        add_option(plan, "--no-bpf-event");
        add_option(plan, "--buildid-mmap");
        add_option(plan, "--mmap-pages=%uK", abilities->buffer_kilobytes);
    }
    if (plan->has_new_options && copies_stacks(plan))
        add_option(plan, "--compression-level=1");
    g_ptr_array_add(plan->options, NULL);
}

static uint64_t probed_code(const Plan *plan, const Process *process)
{
    const Region *code =
        plan->probes.is_postgres ? process_program_code(process) : process_libc_code(process);
    return code ? code->start : 0;
}

Plan *plan_new(const Abilities *abilities, int pid, Sampling asked, GError **error)
{
    g_autoptr(StringPool) strings = string_pool_new();
    if (!abilities->can_sample && !failure(error, "%s", event_refusal(abilities, strings)))
        return NULL;
    Plan *plan = g_new(Plan, 1);
    g_auto(Process) process;
    process_init(&process, pid);
    *plan = (Plan){*abilities,
                   asked,
                   probes_find(&process),
                   .has_new_options = true,
                   .strings = g_steal_pointer(&strings),
                   .options = g_ptr_array_new_with_free_func(g_free),
                   .notes = g_key_file_new(),
                   .lock_names = g_string_new(NULL),
                   .binaries = g_string_new(NULL),
                   .looks = g_hash_table_new(NULL, NULL),
                   .servers = g_hash_table_new(NULL, NULL),
                   .sleepers = g_array_new(FALSE, FALSE, sizeof(Sleeper))};
    plan->probed_code = probed_code(plan, &process);
    choose_options(plan);
    return plan;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    g_array_unref(plan->sleepers);
    g_hash_table_unref(plan->servers);
    g_hash_table_unref(plan->looks);
    g_string_free(plan->binaries, TRUE);
    g_string_free(plan->lock_names, TRUE);
    g_key_file_unref(plan->notes);
    g_ptr_array_unref(plan->options);
    string_pool_free(plan->strings);
    g_free(plan);
}

const char *const *plan_options(const Plan *plan)
{
    return (const char *const *)plan->options->pdata;
}

bool plan_reduce(Plan *plan)
{
    if (plan->abilities.has_tracepoints)
        plan->abilities.has_tracepoints = false;
    else if (plan->has_new_options)
        plan->has_new_options = false;
    else if (plan->abilities.breakpoints)
        plan->abilities.breakpoints = 0;
    else
        return false;
    choose_options(plan);
    return true;
}

static void note_binaries(Plan *plan, const Process *process)
{
    for (guint i = 0; i < process->regions->len; i++) {
        const Region *region = process_region(process, i);
        const char *path = region->path;
        bool is_own = *path == '/' && !g_str_has_prefix(path, "/usr/lib") &&
                      !g_str_has_prefix(path, "/usr/bin") && !g_str_has_prefix(path, "/lib") &&
                      !strchr(path, ',') && !strstr(path, " (deleted)");
        const char *item = string_pool_printf(plan->strings, ",%s,", path);
        g_autofree char *listed = g_strconcat(",", plan->binaries->str, ",", NULL);
        if (region->is_code && is_own && !strstr(listed, item))
            g_string_append_printf(plan->binaries, "%s%s", plan->binaries->len ? "," : "", path);
    }
}

static void note_lock_names(Plan *plan, Process *server)
{
    const Region *code = process_program_code(server);
    if (!code || !g_hash_table_add(plan->servers, (void *)(uintptr_t)code->start) ||
        lwlocks_describe(server, plan->lock_names))
        return;
    plan->names_problem = errno == ENOTSUP ? "this version's are not known"
                                           : "they take sudo sysctl kernel.yama.ptrace_scope=0";
}

static void note_role(Plan *plan, int pid, const char *role)
{
    g_key_file_set_string(plan->notes, NOTES_ROLES, string_pool_printf(plan->strings, "%d", pid),
                          role);
}

/* A process sets its title, and maps its libraries, only some time after it starts. */
void plan_observe(Plan *plan, int pid)
{
    enum { MOST_LOOKS = 3 };
    unsigned looks = GPOINTER_TO_UINT(g_hash_table_lookup(plan->looks, GINT_TO_POINTER(pid)));
    if (looks == MOST_LOOKS)
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *title = NULL;
    const char *role = g_file_get_contents(path, &title, NULL, NULL) ? role_by_title(title) : NULL;
    g_hash_table_insert(plan->looks, GINT_TO_POINTER(pid),
                        GUINT_TO_POINTER(role ? MOST_LOOKS : looks + 1));
    g_auto(Process) process;
    process_init(&process, pid);
    if (!process.program)
        return;
    note_binaries(plan, &process);
    if (looks == 0)
        sleepers_find(plan->sleepers, pid, role);
    if (role) {
        note_role(plan, pid, role);
        note_lock_names(plan, &process);
    } else if (looks + 1 == MOST_LOOKS && g_str_has_suffix(process.program, "/postgres")) {
        note_role(plan, pid, "postmaster");
    }
    if (uses_breakpoints(plan) && process_libc_code(&process) &&
        probed_code(plan, &process) != plan->probed_code)
        plan->unprobed = string_pool_keep(
            plan->strings, strrchr(process.program, '/') ? strrchr(process.program, '/') + 1 : "");
}

static void add_unseen(GString *text, const char *what, const char *why)
{
    g_string_append_printf(text, "%s%s (%s)", text->len ? ", or " : "", what, why);
}

static void list_unwatched(const Plan *plan, GString *text)
{
    if (!plan->abilities.breakpoints) {
        add_unseen(text, "sleeps on locks",
                   "this machine has no breakpoints, and tracepoints take root");
        return;
    }
    for (size_t i = 0; i < plan->probes.count; i++) {
        const Probe *probe = &plan->probes.probes[i];
        if (probe->shows && !is_watched(plan, i) && !is_traced(plan, probe))
            add_unseen(text, probe->shows,
                       probe->address ? "no breakpoint is left" : "their code was not found");
    }
    if (plan->unprobed)
        add_unseen(text, string_pool_printf(plan->strings, "the sleeps of %s", plan->unprobed),
                   "another program started it; attach to it with -p");
}

static void add_sleepers(GString *text, unsigned count, const char *object)
{
    g_autofree char *what = g_strdup_printf("%u thread%s that slept on %s throughout", count,
                                            text_plural(count), object);
    if (count)
        add_unseen(text, what, "asleep since before it began");
}

const char *plan_unseen(Plan *plan)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_sleepers(text, plan->stuck, "a lock");
    add_sleepers(text, plan->maybe_stuck, "a condition or other futex");
    if (uses_breakpoints(plan))
        list_unwatched(plan, text);
    if (plan->names_problem)
        add_unseen(text, "the names of most LWLocks", plan->names_problem);
    if (!plan->abilities.has_registers)
        add_unseen(text, "which lock is which", "registers cannot be sampled here");
    if (!plan->abilities.has_tracepoints)
        add_unseen(text,
                   plan->abilities.can_sample_kernel ? "waits for disks"
                                                     : "the kernel and waits for disks",
                   "they take root, and tracefs");
    return string_pool_keep(plan->strings, text->str);
}

const char *plan_binaries(const Plan *plan)
{
    return plan->binaries->str;
}

bool plan_finish(Plan *plan, const char *path, const char *figures, uint64_t start, uint64_t end,
                 GError **error)
{
    for (guint i = 0; i < plan->sleepers->len; i++) {
        const Sleeper *sleeper = &g_array_index(plan->sleepers, Sleeper, i);
        if (sleeper_has_slept_since(sleeper, start))
            ++*(sleeper->is_on_lock ? &plan->stuck : &plan->maybe_stuck);
    }
    g_autofree char *unseen = g_utf8_make_valid(plan_unseen(plan), -1);
    g_key_file_set_uint64(plan->notes, NOTES_RECORDING, "start", start);
    g_key_file_set_uint64(plan->notes, NOTES_RECORDING, "end", end);
    g_key_file_set_string(plan->notes, NOTES_RECORDING, "unseen", unseen);
    if (figures)
        g_key_file_set_string(plan->notes, NOTES_RECORDING, "output", figures);
    if (plan->lock_names->len)
        g_key_file_set_string(plan->notes, NOTES_RECORDING, "lock-names", plan->lock_names->str);
    return notes_append(plan->notes, path, error);
}
