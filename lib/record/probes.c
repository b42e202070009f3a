#include "record/probes.h"

#include "locks/values.h"

enum { MOST_CALLEES = 64, DEEPEST_CALL = 2 };

static void add(Probes *probes, Binary binary, uint64_t address, Marker marker, const char *shows)
{
    probes->probes[probes->count++] = (Probe){address ? address + binary.bias : 0, marker, shows};
}

static const Symbol *exported(Image *image, const char *name)
{
    uint64_t address = image_dynamic_symbol(image, name).address;
    return address ? image_symbol_at(image, address) : NULL;
}

static const Function *code_named(Image *image, const char *name)
{
    return image_function(image, exported(image, name));
}

/* Only from there on does a walk of frame pointers find the caller. */
static uint64_t after_frame_set_up(const Function *function)
{
    if (!function || !function->count)
        return 0;
    Register frame = machine_facts(function->machine)->frame_pointer;
    for (uint32_t at = 0; function->uses_frame_pointer && at + 1 < function->count &&
                          function_flow(function, at) == FLOW_NEXT;
         at++)
        if (function_instruction(function, at)->writes & register_bit(frame))
            return function_address(function, at + 1);
    return function_address(function, 0);
}

static uint64_t call_of(const Function *function, const Symbol *callee)
{
    for (uint32_t at = 0; function && callee && at < function->count; at++)
        if (function_target(function, at) == callee->address)
            return function_address(function, at);
    return 0;
}

/* The call that sets a waiter's latch, in ProcWakeup or where that is inlined. */
static uint64_t heavyweight_wake_up(Image *image)
{
    const Symbol *set = exported(image, "SetLatch");
    return call_of(code_named(image, "ProcLockWakeup"), set)
               ?: call_of(code_named(image, "ProcWakeup"), set);
}

/* ProcSleep wakes to look for deadlocks, and then sleeps again, so its probe is inside its loop. */
static bool find_in_postgres(Probes *probes, Binary program)
{
    Image *image = program.image;
    const Function *lock = image ? code_named(image, "PGSemaphoreLock") : NULL;
    const Function *acquire = lock ? code_named(image, "LWLockAcquire") : NULL;
    if (!acquire)
        return false;
    probes->is_postgres = true;
    probes->has_frame_pointers = lock->uses_frame_pointer && acquire->uses_frame_pointer;
    add(probes, program, after_frame_set_up(lock), MARKER_SLEEP, "sleeps on LWLocks");
    add(probes, program, call_of(code_named(image, "ProcSleep"), exported(image, "WaitLatch")),
        MARKER_SLEEP, "sleeps on heavyweight locks");
    add(probes, program, after_frame_set_up(code_named(image, "PGSemaphoreUnlock")), MARKER_WAKE,
        "who wakes the waiters");
    add(probes, program, heavyweight_wake_up(image), MARKER_WAKE, "who holds heavyweight locks");
    add(probes, program, after_frame_set_up(code_named(image, "pg_usleep")), MARKER_SLEEP,
        "sleeps on spinlocks");
    probes->probes[probes->count - 1].is_timer = true;
    return true;
}

/* Zero if there is none. With `only_futex`, the code must show that it is futex(2). */
static uint64_t first_system_call(const Function *function, bool only_futex)
{
    g_autoptr(Values) values = function ? values_new(function) : NULL;
    for (uint32_t at = 0; function && at < function->count; at++) {
        SymbolicValue number = values_before(values, at, system_call_register(function->machine));
        if (function_instruction(function, at)->traits & TRAIT_SYSCALL &&
            (!only_futex || (number.origin == ORIGIN_ZERO &&
                             system_call_is_futex(function->machine, number.offset))))
            return function_address(function, at);
    }
    return 0;
}

static void add_callees(Image *image, const Symbol *caller, GPtrArray *callees)
{
    const Function *function = image_function(image, caller);
    for (uint32_t at = 0; function && at < function->count && callees->len < MOST_CALLEES; at++) {
        uint64_t target = function_target(function, at);
        const Symbol *callee = target ? image_symbol_at(image, target) : NULL;
        if (callee && callee->address == target && !g_ptr_array_find(callees, callee, NULL))
            g_ptr_array_add(callees, (void *)callee);
    }
}

/*
 * The C library does not export its slow paths. Each is the smallest function that calls futex(2),
 * among those that an exported one reaches in the fewest calls.
 */
static const Symbol *slow_path_of(Image *image, const char *name)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    const Symbol *found = NULL;
    g_ptr_array_add(reached, (void *)exported(image, name));
    for (guint depth = 0, next = 0; depth < DEEPEST_CALL && !found; depth++) {
        for (guint end = reached->len; next < end; next++)
            add_callees(image, reached->pdata[next], reached);
        for (guint i = next; i < reached->len; i++) {
            const Symbol *callee = reached->pdata[i];
            if ((!found || callee->size < found->size) &&
                first_system_call(image_function(image, callee), true))
                found = callee;
        }
    }
    return found;
}

static uint64_t futex_call_in(Image *image, const Symbol *function)
{
    return first_system_call(image_function(image, function), true);
}

static uint64_t entry_of(const Symbol *function)
{
    return function ? function->address : 0;
}

/* The libraries that every program has all can make system calls by number, and hardly ever do. */
static bool may_call_futex_itself(Process *process)
{
    for (guint i = 0; i < process->regions->len; i++) {
        const Region *region = process_region(process, i);
        bool is_own =
            region->is_code && (region == process_program_code(process) ||
                                strstr(region->path, "absl") || strstr(region->path, "omp"));
        Image *image = is_own ? process_binary(process, region).image : NULL;
        if (image && image_dynamic_symbol(image, "syscall").name)
            return true;
    }
    return false;
}

static void find_in_libc(Probes *probes, Process *process)
{
    Binary libc = process_binary(process, process_libc_code(process));
    Image *image = libc.image;
    if (!image) {
        add(probes, libc, 0, MARKER_NONE, "sleeps on locks");
        return;
    }
    add(probes, libc, futex_call_in(image, slow_path_of(image, "pthread_mutex_lock")), MARKER_FUTEX,
        "sleeps on mutexes");
    add(probes, libc, entry_of(slow_path_of(image, "pthread_rwlock_wrlock")), MARKER_WORD,
        "sleeps on rwlocks, semaphores and condition variables");
    if (may_call_futex_itself(process))
        add(probes, libc, first_system_call(code_named(image, "syscall"), false), MARKER_SYSCALL,
            "sleeps on the program's own futexes");
    add(probes, libc, futex_call_in(image, slow_path_of(image, "pthread_mutex_unlock")),
        MARKER_FUTEX, "who wakes the waiters");
    add(probes, libc, entry_of(exported(image, "clock_nanosleep")), MARKER_SLEEP, NULL);
    add(probes, libc, futex_call_in(image, exported(image, "__lll_lock_wait_private")),
        MARKER_FUTEX, "sleeps in malloc");
}

Probes probes_find(Process *process)
{
    Probes probes = {0};
    if (!find_in_postgres(&probes, process_binary(process, process_program_code(process))))
        find_in_libc(&probes, process);
    return probes;
}
