#include "locks/stack_walk.h"

#include "locks/postgres.h"

enum { FARTHEST_NAME = 4 };

typedef struct {
    uint64_t name;
    uint64_t module;
    const Entry *entry;
} KnownName;

typedef struct {
    Walker *walker;
    Frames frames;
    size_t at;
    Activity found;
    bool has_own_frame; /* it has passed a function that is a lock's own by its code */
} Walk;

void walker_init(Walker *walker, const Profile *profile, const Catalogue *catalogue)
{
    *walker = (Walker){profile, catalogue, lock_codes_new(catalogue),
                       .is_postgres = postgres_was_recorded(profile)};
    walker->wrappers = wrappers_new(catalogue, walker->codes);
    walker->sites = lock_sites_new(profile, catalogue, walker->wrappers);
    interner_init(&walker->entries, offsetof(KnownName, entry), sizeof(KnownName));
}

void walker_clear(Walker *walker)
{
    interner_clear(&walker->entries);
    lock_sites_free(walker->sites);
    wrappers_free(walker->wrappers);
    lock_codes_free(walker->codes);
}

Scope module_scope(const Module *module)
{
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE ||
        g_str_has_prefix(module->name, "vmlinux") || g_str_has_prefix(module->name, "[kernel"))
        return SCOPE_KERNEL;
    return module->kind && *module->name ? SCOPE_USER : SCOPE_ANY;
}

const Entry *walker_entry(Walker *walker, const char *name, ModuleId module)
{
    KnownName key = {(uintptr_t)name, module};
    KnownName *known = interner_get(&walker->entries, &key, offsetof(KnownName, entry));
    if (!known->entry)
        known->entry = catalogue_find(walker->catalogue, name ?: "",
                                      module_scope(profile_module(walker->profile, module)));
    return known->entry;
}

static const Frame *frame_at(const Walk *walk, size_t at)
{
    return walk->frames.frames[at];
}

static const Module *module_at(const Walk *walk, size_t at)
{
    return profile_module(walk->walker->profile, frame_at(walk, at)->module);
}

static const Entry *entry_at(const Walk *walk, size_t at)
{
    return walker_entry(walk->walker, frame_at(walk, at)->name, frame_at(walk, at)->module);
}

static const LockCode *code_at(const Walk *walk, size_t at)
{
    return lock_code_of(walk->walker->codes, frame_at(walk, at)->image, frame_at(walk, at)->symbol);
}

static const Family *atomic_family(const Walk *walk)
{
    return catalogue_atomic(walk->walker->catalogue);
}

static bool is_futex(const Walk *walk, const Family *family)
{
    return family->name == catalogue_futex(walk->walker->catalogue)->name;
}

static bool is_named(const Frame *frame)
{
    return frame->name && !(frame->symbol && frame->symbol->is_unnamed);
}

/* An unnamed function is a lock's helper if a lock function of its module has called it. */
static bool is_helper(const Walk *walk, size_t at)
{
    const Frame *frame = frame_at(walk, at);
    for (size_t i = at; i < MIN(walk->frames.depth, at + FARTHEST_NAME); i++)
        if (is_named(frame_at(walk, i)))
            return i > at && frame_at(walk, i)->module == frame->module &&
                   entry_at(walk, i)->role == ROLE_LOCK;
    return false;
}

const char *frames_lasting_name(Frames stack, size_t at)
{
    for (size_t i = at; i < MIN(stack.depth, at + FARTHEST_NAME); i++)
        if (is_named(stack.frames[i]) && stack.frames[i]->module == stack.frames[at]->module)
            return stack.frames[i]->name;
    return stack.frames[at]->name;
}

const char *frames_place(Frames stack, const Profile *profile)
{
    size_t at = 0;
    while (at + 1 < stack.depth &&
           module_scope(profile_module(profile, stack.frames[at]->module)) == SCOPE_KERNEL)
        at++;
    return frames_lasting_name(stack, at);
}

static void take_caller(Walk *walk, size_t at)
{
    if (at >= walk->frames.depth)
        return;
    walk->found.frame = frame_at(walk, at);
    walk->found.caller = frames_lasting_name(walk->frames, at);
}

/* False if the frame is that of another lock, which is then this one's caller. */
static bool take_lock_frame(Walk *walk, const Entry *entry)
{
    Activity *found = &walk->found;
    const Family *inner = found->family;
    bool is_same = !inner || inner->name == entry->family->name;
    if (!is_same && !inner->is_primitive && !inner->is_call && !inner->signals) {
        /* Inside a library, a lock function that takes another lock is not that one's caller. */
        const Module *module = module_at(walk, walk->at);
        return module == module_at(walk, walk->at - 1) && strstr(module->name, ".so");
    }
    if (!is_same && inner != atomic_family(walk))
        found->is_parked |= entry->family->parks || (inner->signals && !is_futex(walk, inner));
    found->family = entry->family;
    if (found->phase != PHASE_SPINNING)
        found->phase = entry->phase;
    return true;
}

/* False if the frame is outside the lock. `last_own` is set where only its code says otherwise. */
static bool take_frame(Walk *walk, size_t *last_own)
{
    const Entry *entry = entry_at(walk, walk->at);
    const Frame *frame = frame_at(walk, walk->at);
    if (entry->role == ROLE_LOCK) {
        bool is_taken = take_lock_frame(walk, entry);
        *last_own = is_taken ? SIZE_MAX : *last_own;
        return is_taken;
    }
    if (entry->role == ROLE_WRAPPER || is_helper(walk, walk->at))
        return true;
    if (!lock_function_of(walk->walker->wrappers, frame->image, frame->symbol).phase)
        return false;
    walk->has_own_frame |= code_at(walk, walk->at)->is_own;
    *last_own = walk->found.family == atomic_family(walk) ? walk->at : SIZE_MAX;
    return true;
}

/* A condition variable, a semaphore or a bare futex is a lock only where more speaks for that. */
static Reason judge_signal(Walk *walk)
{
    const Catalogue *catalogue = walk->walker->catalogue;
    Activity *found = &walk->found;
    bool is_bare = is_futex(walk, found->family);
    if (!found->family->signals)
        return REASON_LOCK;
    if (walk->walker->is_postgres && (is_bare || g_str_equal(found->family->name, "semaphore"))) {
        found->family = catalogue_family(catalogue, "LWLock");
        found->is_parked = true;
        return REASON_LOCK;
    }
    bool has_caller = walk->at < walk->frames.depth;
    if (has_caller && entry_at(walk, walk->at)->role == ROLE_IDLE)
        return REASON_IDLE;
    Hint hint = catalogue_hint(catalogue, has_caller ? frame_at(walk, walk->at)->name ?: "" : "");
    if (found->site && found->site->is_paired)
        return REASON_LOCK;
    if (walk->has_own_frame || hint.is_lock ||
        (is_bare && has_caller && code_at(walk, walk->at)->steps)) {
        found->is_parked |= !is_bare;
        return REASON_LOCK;
    }
    return hint.is_idle ? REASON_IDLE : REASON_CONDITION;
}

/* Goes out past all the frames of the lock that `at` is in. */
static void leave_lock(Walk *walk)
{
    size_t last_own = SIZE_MAX;
    walk->found.is_in_kernel = walk->at < walk->frames.depth && !walk->found.is_in_call &&
                               module_scope(module_at(walk, walk->at)) == SCOPE_KERNEL;
    while (walk->at < walk->frames.depth && take_frame(walk, &last_own))
        walk->at++;
    /* A thread's main function is not called by anything of the program's. */
    bool has_caller =
        walk->at < walk->frames.depth &&
        (last_own == SIZE_MAX || module_at(walk, walk->at) == module_at(walk, last_own) ||
         module_at(walk, walk->at)->is_program);
    take_caller(walk, has_caller ? walk->at : last_own);
    if (has_caller && walk->at > 0)
        walk->found.site = lock_site_of_call(walk->walker->sites, walk->found.frame);
    walk->found.reason = walk->found.family ? judge_signal(walk) : REASON_OTHER;
}

/* Whether a frame's call is the back-off of a spin loop. One that was put back has no call. */
static bool backs_off(const Walk *walk, size_t at)
{
    const Frame *frame = frame_at(walk, at);
    const LockCode *code = code_at(walk, at);
    if (!code->steps)
        return false;
    if (frame->address)
        return lock_code_phase(
            code, function_instruction_at(code->function, frame->address - frame->is_return));
    return code->is_own || lock_code_back_off(code);
}

/* True if the kernel's frames decide the activity. Else what they suggest is left in `found`. */
static bool read_kernel_part(Walk *walk, bool is_wait)
{
    Activity *found = &walk->found;
    for (; walk->at < walk->frames.depth; walk->at++) {
        const Entry *entry = entry_at(walk, walk->at);
        if (module_scope(module_at(walk, walk->at)) != SCOPE_KERNEL && entry->scope != SCOPE_KERNEL)
            break;
        if (entry_is_call(entry)) {
            *found = (Activity){REASON_LOCK, MAX(found->phase, entry->phase), entry->family,
                                .is_in_call = true};
        } else if (found->reason) {
            continue;
        } else if (entry->role == ROLE_LOCK && is_wait) {
            leave_lock(walk);
            return true;
        } else if (entry->role == ROLE_IO || entry->role == ROLE_IDLE) {
            found->reason = entry->role == ROLE_IO ? REASON_IO : REASON_IDLE;
        } else if (entry->role == ROLE_BACKOFF) {
            *found = (Activity){REASON_IDLE, PHASE_SPINNING};
        }
    }
    return false;
}

/* The caller of a wait that is not for a lock. */
static void leave_wait(Walk *walk, size_t at)
{
    size_t first = at;
    for (size_t i = first; i < MIN(walk->frames.depth, first + FARTHEST_LOCK); i++)
        if (entry_at(walk, i)->role > ROLE_IGNORED)
            at = i + 1;
    walk->found = (Activity){walk->found.reason};
    take_caller(walk, at);
}

/* A loop that backs off is inlined where it is, unless its function is the lock's own. */
static void leave_spinning(Walk *walk)
{
    const Frame *frame = frame_at(walk, walk->at);
    const LockCode *code = code_at(walk, walk->at);
    const LockStep *step = code->is_own ? NULL : lock_code_back_off(code);
    if (step && frame->address)
        step = &code->steps[function_index_at(code->function, frame->address - frame->is_return)];
    walk->found = (Activity){.phase = PHASE_SPINNING, .family = atomic_family(walk)};
    leave_lock(walk);
    if (step && step->has_word)
        walk->found.site = lock_site_of_access(
            walk->walker->sites, frame, function_instruction(code->function, step->anchor), code);
}

/* A function that only waits is idle, unless it is a lock's function that has called it. */
static void read_user_part(Walk *walk)
{
    Activity *found = &walk->found;
    size_t first = walk->at, end = MIN(walk->frames.depth, first + FARTHEST_LOCK);
    bool has_backed_off = found->phase == PHASE_SPINNING;
    for (size_t at = first; at < end && found->reason != REASON_IO; at++) {
        const Entry *entry = entry_at(walk, at);
        bool spins = has_backed_off && entry->role == ROLE_NONE && backs_off(walk, at);
        if (spins || entry->role == ROLE_LOCK) {
            walk->at = at;
            if (has_backed_off)
                found->phase = PHASE_SPINNING;
            (spins ? leave_spinning : leave_lock)(walk);
            found->has_backed_off = has_backed_off;
            if (walk->at == walk->frames.depth || entry_at(walk, walk->at)->role != ROLE_IDLE ||
                (found->reason == REASON_LOCK && !found->family->is_primitive))
                return;
            at = walk->at;
            *found = (Activity){REASON_IDLE};
        } else if (entry->role >= ROLE_BACKOFF) {
            has_backed_off = entry->role == ROLE_BACKOFF;
            *found = (Activity){entry->role == ROLE_IO ? REASON_IO : REASON_IDLE};
        }
    }
    if (found->reason == REASON_LOCK)
        leave_lock(walk);
    else
        leave_wait(walk, first);
}

Activity walk_from_call(Walker *walker, Frames frames, bool is_wait, uint16_t access)
{
    Walk walk = {walker, frames};
    if (read_kernel_part(&walk, is_wait))
        return walk.found;
    if (access & ACCESS_FUTEX && !walk.found.reason)
        walk.found =
            (Activity){REASON_LOCK, access & ACCESS_WAKES ? PHASE_RELEASING : PHASE_ACQUIRING,
                       catalogue_futex(walker->catalogue), .is_in_call = true};
    if (walk.found.reason == REASON_LOCK && access & ACCESS_JOINS) {
        walk.found.reason = REASON_IDLE;
        leave_wait(&walk, walk.at);
    } else {
        read_user_part(&walk);
    }
    return is_wait || walk.found.family ? walk.found : (Activity){0};
}

Activity walk_from_leaf(Walker *walker, Frames frames, Phase phase)
{
    Walk walk = {walker, frames};
    if (phase)
        walk.found = (Activity){.phase = phase, .family = atomic_family(&walk)};
    if (phase || entry_at(&walk, 0)->role == ROLE_LOCK || is_helper(&walk, 0))
        leave_lock(&walk);
    return walk.found;
}
