#include "read/perf/processes/tasks.h"

#include "read/perf/processes/file_checks.h"
#include "read/perf/processes/moved_code.h"
#include "read/perf/processes/timeline.h"

/* The kernel's address space is kept as that of a process which cannot exist. */
enum { KERNEL_PID = INT32_MIN };

/* Libraries, and generated code with them, are loaded far above a program. */
#define LEAST_GAP_AFTER_PROGRAM (UINT64_C(1) << 30)

enum { MOST_BELOW_LIBRARIES = 64 };

typedef enum { CHANGE_MAP, CHANGE_NAME, CHANGE_EXEC, CHANGE_FORK, CHANGE_FOUND } ChangeKind;

typedef struct {
    uint64_t time;
    ChangeKind kind;
    int32_t pid;
    int32_t tid;
    union {
        uint32_t mapping;
        StringId comm;
        struct {
            int32_t parent_pid;
            int32_t parent_tid;
        };
    };
} Change;

struct Tasks {
    Recording *recording;
    GArray *changes;
    GArray *mappings;
    Spaces *spaces;
    Timeline spaces_by_pid;
    Timeline comms_by_tid;
    GHashTable *has_program; /* the pids whose executable has been mapped since their last exec */
};

char *tasks_role(const Tasks *tasks, int32_t pid)
{
    return recording_role(tasks->recording, pid);
}

Tasks *tasks_new(Recording *recording)
{
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){
        .recording = recording,
        .changes = g_array_new(FALSE, FALSE, sizeof(Change)),
        .mappings = g_array_new(FALSE, FALSE, sizeof(Mapping)),
        .spaces = spaces_new(),
        .has_program = g_hash_table_new(NULL, NULL),
    };
    timeline_init(&tasks->spaces_by_pid);
    timeline_init(&tasks->comms_by_tid);
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    if (!tasks)
        return;
    timeline_clear(&tasks->comms_by_tid);
    timeline_clear(&tasks->spaces_by_pid);
    g_hash_table_unref(tasks->has_program);
    spaces_free(tasks->spaces);
    g_array_unref(tasks->mappings);
    g_array_unref(tasks->changes);
    g_free(tasks);
}

static bool parse_comm(Tasks *tasks, Record *record, Change *change)
{
    Cursor *body = &record->body;
    change->kind = record->misc & MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_NAME;
    change->pid = (int32_t)cursor_u32(body);
    change->tid = (int32_t)cursor_u32(body);
    g_autofree char *comm = cursor_text(body, cursor_left(body));
    change->comm = string_pool_id(tasks->recording->profile->strings, comm);
    return !body->failed;
}

static bool parse_fork(Record *record, Change *change)
{
    Cursor *body = &record->body;
    change->kind = record->misc & MISC_FORK_SYNTHESIZED ? CHANGE_FOUND : CHANGE_FORK;
    change->pid = (int32_t)cursor_u32(body);
    change->parent_pid = (int32_t)cursor_u32(body);
    change->tid = (int32_t)cursor_u32(body);
    change->parent_tid = (int32_t)cursor_u32(body);
    return !body->failed;
}

static bool parse_mapping(Tasks *tasks, Record *record, Change *change)
{
    Mapping mapping;
    if (!mapping_parse(record, tasks->recording->profile->strings, &mapping, &change->pid))
        return false;
    change->kind = CHANGE_MAP;
    change->mapping = tasks->mappings->len;
    g_array_append_val(tasks->mappings, mapping);
    return true;
}

bool tasks_add(Tasks *tasks, Record *record)
{
    Change change = {.time = recording_trailer_time(tasks->recording, record)};
    bool whole = record->type == RECORD_COMM   ? parse_comm(tasks, record, &change)
                 : record->type == RECORD_FORK ? parse_fork(record, &change)
                                               : parse_mapping(tasks, record, &change);
    if (whole)
        g_array_append_val(tasks->changes, change);
    return whole;
}

static bool is_library(const Module *module)
{
    return strstr(module->name, ".so");
}

/*
 * The executable is the first file of code that a process maps. Old kernels do not flag an exec,
 * so it is also any that the process is named after.
 */
static void note_program(Tasks *tasks, int32_t pid, Module *module)
{
    StringId comm = timeline_latest(&tasks->comms_by_tid, pid);
    bool is_first = g_hash_table_add(tasks->has_program, GINT_TO_POINTER(pid));
    module->is_program |=
        !is_library(module) &&
        (is_first || g_str_equal(module->name, profile_string(tasks->recording->profile, comm)));
}

/*
 * /proc lists a process's program before its libraries. If there is only anonymous code before the
 * first of those, the program has moved all of its code there.
 */
static void note_moved_program(Tasks *tasks, int32_t pid, SpaceId space, const Mapping *next)
{
    Profile *profile = tasks->recording->profile;
    const Module *module = profile_module(profile, next->module);
    if (g_hash_table_contains(tasks->has_program, GINT_TO_POINTER(pid)) ||
        !(module->kind == MODULE_VDSO || (module->kind == MODULE_FILE && is_library(module))))
        return;
    uint64_t above = next->start;
    const Extent *below;
    for (int i = 0; i < MOST_BELOW_LIBRARIES && above &&
                    (below = spaces_floor(tasks->spaces, space, above - 1));
         i++) {
        above = below->start;
        Mapping *moved = &g_array_index(tasks->mappings, Mapping, below->mapping);
        if (profile_module(profile, moved->module)->kind != MODULE_ANONYMOUS ||
            next->start - below->end < LEAST_GAP_AFTER_PROGRAM)
            continue;
        const char *name = profile_string(profile, timeline_latest(&tasks->comms_by_tid, pid));
        moved->module = profile_add_module(
            profile, &(Module){MODULE_ANONYMOUS, name, .extent = below->end - below->start,
                               .pid = pid, .start = below->start, .is_program = true});
        return;
    }
}

static void replay_mapping(Tasks *tasks, const Change *change)
{
    Profile *profile = tasks->recording->profile;
    Mapping *mapping = &g_array_index(tasks->mappings, Mapping, change->mapping);
    if (mapping->start == mapping->end)
        return;
    mapping_find_module(mapping, tasks->recording, change->pid);
    int32_t pid = mapping->in_kernel ? KERNEL_PID : change->pid;
    SpaceId space = timeline_latest(&tasks->spaces_by_pid, pid);
    bool is_listed = tasks->recording->has_times && !change->time;
    if (is_listed)
        note_moved_program(tasks, pid, space, mapping);
    Module *module = profile_module(profile, mapping->module);
    if (module->kind == MODULE_FILE)
        note_program(tasks, change->pid, module);
    space = map_keeping_moved_code(&(AddressSpaces){profile, tasks->mappings, tasks->spaces}, space,
                                   change->mapping, is_listed);
    timeline_set(&tasks->spaces_by_pid, pid, change->time, space);
}

static void start_afresh(Tasks *tasks, const Change *change)
{
    timeline_set(&tasks->spaces_by_pid, change->pid, change->time, 0);
    g_hash_table_remove(tasks->has_program, GINT_TO_POINTER(change->pid));
}

static void replay_fork(Tasks *tasks, const Change *change)
{
    timeline_set(&tasks->comms_by_tid, change->tid, change->time,
                 timeline_latest(&tasks->comms_by_tid, change->parent_tid));
    /* A process that perf found already running is not a copy of its parent. */
    if (change->kind == CHANGE_FOUND || change->pid != change->tid)
        return;
    timeline_set(&tasks->spaces_by_pid, change->pid, change->time,
                 timeline_latest(&tasks->spaces_by_pid, change->parent_pid));
    g_hash_table_add(tasks->has_program, GINT_TO_POINTER(change->pid));
}

static void replay(Tasks *tasks, const Change *change)
{
    if (change->kind == CHANGE_MAP)
        replay_mapping(tasks, change);
    else if (change->kind == CHANGE_FORK || change->kind == CHANGE_FOUND)
        replay_fork(tasks, change);
    else
        timeline_set(&tasks->comms_by_tid, change->tid, change->time, change->comm);
    if (change->kind == CHANGE_EXEC)
        start_afresh(tasks, change);
}

/* Without any mapping of the kernel, its samples are still known to be the kernel's. */
static void assume_kernel(Tasks *tasks)
{
    for (guint i = 0; i < tasks->changes->len; i++) {
        const Change *change = &g_array_index(tasks->changes, Change, i);
        const Mapping *mapping = change->kind == CHANGE_MAP
                                     ? &g_array_index(tasks->mappings, Mapping, change->mapping)
                                     : NULL;
        if (mapping && mapping->in_kernel && !mapping->is_symbol)
            return;
    }
    StringId path = string_pool_id(tasks->recording->profile->strings, KERNEL_NAME);
    Mapping everything = {.end = UINT64_MAX, .path = path, .in_kernel = true};
    g_array_append_val(tasks->mappings, everything);
    replay_mapping(tasks, &(Change){.mapping = tasks->mappings->len - 1});
}

static int compare_times(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void check_files(Tasks *tasks, TimeSpan others)
{
    GArray *changes = tasks->changes;
    TimeSpan span = others;
    for (guint i = 0; i < changes->len; i++) {
        uint64_t time = g_array_index(changes, Change, i).time;
        span = time_span_join(span, (TimeSpan){time ?: UINT64_MAX, time});
    }
    g_autoptr(FileChecker) checker = file_checker_new(tasks->recording, span);
    for (guint i = changes->len; i-- > 0;) {
        const Change *change = &g_array_index(changes, Change, i);
        if (change->kind == CHANGE_MAP)
            file_checker_check(checker, &g_array_index(tasks->mappings, Mapping, change->mapping),
                               change->time);
    }
}

void tasks_replay(Tasks *tasks, TimeSpan others)
{
    g_array_sort(tasks->changes, compare_times); /* stable: equal times stay in file order */
    check_files(tasks, others);
    timeline_set(&tasks->comms_by_tid, 0, 0,
                 string_pool_id(tasks->recording->profile->strings, "swapper"));
    assume_kernel(tasks);
    for (guint i = 0; i < tasks->changes->len; i++)
        replay(tasks, &g_array_index(tasks->changes, Change, i));
    timeline_finish(&tasks->spaces_by_pid);
    timeline_finish(&tasks->comms_by_tid);
}

TaskState tasks_state(const Tasks *tasks, int32_t pid, int32_t tid, uint64_t time)
{
    TaskState state = {{0, UINT64_MAX}, pid, tid};
    state.comm = timeline_at(&tasks->comms_by_tid, tid, time, &state.span);
    state.user = timeline_at(&tasks->spaces_by_pid, pid, time, &state.span);
    state.kernel = timeline_at(&tasks->spaces_by_pid, KERNEL_PID, time, &state.span);
    return state;
}

const Mapping *tasks_mapping(const Tasks *tasks, SpaceId space, uint64_t address)
{
    const Extent *extent = spaces_floor(tasks->spaces, space, address);
    if (!extent || address >= extent->end)
        return NULL;
    return &g_array_index(tasks->mappings, Mapping, extent->mapping);
}

const Mapping *tasks_mapping_below(const Tasks *tasks, SpaceId space, uint64_t address,
                                   uint64_t *start)
{
    const Extent *extent = spaces_floor(tasks->spaces, space, address);
    if (!extent)
        return NULL;
    *start = extent->start;
    return &g_array_index(tasks->mappings, Mapping, extent->mapping);
}
