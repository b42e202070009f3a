#include "locks/activity.h"

#include "locks/oracle.h"

enum {
    MOST_FRAMES_READ = 64, /* frames */
    FARTHEST_LOCK = 8,     /* user frames between a sleep and the lock that it is for */
    FARTHEST_NAME = 4,
};

/* What is known of a location without its stack. */
typedef struct {
    const Entry *entry; /* NULL until the rest is filled in */
    const LockCode *code;
    const Instruction *instruction;
    const Site *site;
    bool in_kernel;
} KnownLocation;

typedef struct {
    uint64_t function;
    uint32_t stack;
    uint16_t access_flags;
    uint8_t phase;
    uint8_t is_wait;
} ActivityKey;

typedef struct {
    ActivityKey key;
    Activity activity;
} KnownActivity;

typedef struct {
    uint64_t name;
    uint64_t scope;
    const Entry *entry;
} KnownName;

typedef enum { STACK_UNSEEN, STACK_PLAIN, STACK_IN_CALL } StackKind;

struct Activities {
    const Profile *profile;
    Images *images;
    Callers *callers;
    Blame *blame;
    const Catalogue *catalogue;
    LockCodes *codes;
    KnownLocation *locations; /* by location */
    uint8_t *stacks;          /* StackKind */
    Interner names;
    Interner answers;
};

/* A look at one stack, from the inside out. */
typedef struct {
    Activities *activities;
    Frames frames;
    size_t at;
    Activity found;
} Walk;

const char *reason_name(Reason reason)
{
    static const char *const names[] = {"other", "lock", "I/O", "idle", "preempted"};
    return names[reason];
}

Activities *activities_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                           const Catalogue *catalogue)
{
    Activities *activities = g_new(Activities, 1);
    *activities = (Activities){profile,
                               images,
                               callers,
                               blame,
                               catalogue,
                               lock_codes_new(catalogue),
                               g_new0(KnownLocation, profile->locations.count),
                               g_new0(uint8_t, profile->stacks.count)};
    interner_init(&activities->names, offsetof(KnownName, entry), sizeof(KnownName));
    interner_init(&activities->answers, sizeof(ActivityKey), sizeof(KnownActivity));
    return activities;
}

void activities_free(Activities *activities)
{
    if (!activities)
        return;
    interner_clear(&activities->answers);
    interner_clear(&activities->names);
    g_free(activities->stacks);
    g_free(activities->locations);
    lock_codes_free(activities->codes);
    g_free(activities);
}

/* A text profile may not say whether a function is the kernel's or a program's. */
static Scope scope_of(const Activities *activities, ModuleId id)
{
    const Module *module = profile_module(activities->profile, id);
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE ||
        g_str_has_prefix(module->name, "vmlinux") || g_str_has_prefix(module->name, "[kernel"))
        return SCOPE_KERNEL;
    return id && *module->name ? SCOPE_USER : SCOPE_ANY;
}

static const Entry *entry_named(Activities *activities, const char *name, ModuleId module)
{
    KnownName key = {(uintptr_t)name, module};
    KnownName *known = interner_get(&activities->names, &key, offsetof(KnownName, entry));
    if (!known->entry)
        known->entry =
            catalogue_find(activities->catalogue, name ?: "", scope_of(activities, module));
    return known->entry;
}

static const KnownLocation *known_location(Activities *activities, LocationId location)
{
    KnownLocation *leaf = &activities->locations[location];
    if (G_UNLIKELY(!leaf->entry)) {
        ModuleId module = profile_location(activities->profile, location)->module;
        leaf->site = images_site(activities->images, location);
        leaf->entry = entry_named(activities, leaf->site->name, module);
        leaf->in_kernel = scope_of(activities, module) == SCOPE_KERNEL;
    }
    return leaf;
}

static const KnownLocation *sampled_location(Activities *activities, LocationId location)
{
    KnownLocation *leaf = (KnownLocation *)known_location(activities, location);
    if (G_UNLIKELY(!leaf->code)) {
        /* The loop in which the vdso reads a clock looks like a spinlock's. */
        ModuleId module = profile_location(activities->profile, location)->module;
        bool is_clock = profile_module(activities->profile, module)->kind == MODULE_VDSO;
        leaf->code = lock_code_of(activities->codes, leaf->site->image,
                                  is_clock ? NULL : leaf->site->symbol);
        if (leaf->code->steps && leaf->site->has_address)
            leaf->instruction = function_instruction_at(leaf->code->function, leaf->site->address);
    }
    return leaf;
}

static bool is_call(const Entry *entry)
{
    return entry->role == ROLE_LOCK && entry->family->is_call;
}

/* Whether the kernel is in a system call that locks make. */
static bool is_in_call(Activities *activities, StackId id)
{
    if (activities->stacks[id] == STACK_UNSEEN) {
        Stack stack = profile_stack(activities->profile, id);
        activities->stacks[id] = STACK_PLAIN;
        for (uint32_t i = 0; i < stack.depth; i++) {
            const KnownLocation *frame = known_location(activities, stack.frames[i]);
            if (is_call(frame->entry) || frame->entry->role == ROLE_BACKOFF)
                activities->stacks[id] = STACK_IN_CALL;
            if (!frame->in_kernel)
                break;
        }
    }
    return activities->stacks[id] == STACK_IN_CALL;
}

static const Frame *frame_at(const Walk *walk, size_t at)
{
    return walk->frames.frames[at];
}

static const Entry *entry_at(const Walk *walk, size_t at)
{
    return entry_named(walk->activities, frame_at(walk, at)->name, frame_at(walk, at)->module);
}

static bool is_named(const Frame *frame)
{
    return frame->name && !(frame->symbol && frame->symbol->is_unnamed);
}

static bool is_own(const Walk *walk, size_t at)
{
    return lock_codes_owns(walk->activities->codes, frame_at(walk, at)->image,
                           frame_at(walk, at)->symbol);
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

/* Names made of addresses change with every build, so a named function further out is better. */
static void take_caller(Walk *walk, size_t at)
{
    if (at >= walk->frames.depth)
        return;
    walk->found.site = at ? frame_at(walk, at) : NULL;
    walk->found.caller = frame_at(walk, at)->name;
    for (size_t i = MIN(walk->frames.depth, at + FARTHEST_NAME); i-- > at;)
        if (is_named(frame_at(walk, i)))
            walk->found.caller = frame_at(walk, i)->name;
}

/* False if the frame is that of another lock, which is then this one's caller. */
static bool take_lock_frame(Walk *walk, const Entry *entry)
{
    Activity *found = &walk->found;
    const Family *inner = found->family;
    bool is_same = !inner || inner->name == entry->family->name;
    if (!is_same && !inner->is_primitive && !inner->is_call) {
        /* Inside a library, a lock function that takes another lock is not that one's caller. */
        ModuleId module = frame_at(walk, walk->at)->module;
        return module && module == frame_at(walk, walk->at - 1)->module &&
               strstr(profile_module(walk->activities->profile, module)->name, ".so");
    }
    found->is_parked |=
        !is_same && entry->family->parks && inner != catalogue_atomic(walk->activities->catalogue);
    found->family = entry->family;
    if (found->phase != PHASE_SPINNING)
        found->phase = entry->phase;
    return true;
}

/* Goes out past all the frames of the lock that `at` is in. */
static void leave_lock(Walk *walk)
{
    walk->found.reason = REASON_LOCK;
    bool is_listed = walk->found.family != catalogue_atomic(walk->activities->catalogue);
    size_t last_own = SIZE_MAX;
    for (; walk->at < walk->frames.depth; walk->at++) {
        const Entry *entry = entry_at(walk, walk->at);
        if (entry->role == ROLE_LOCK) {
            if (!take_lock_frame(walk, entry))
                break;
            is_listed = true;
        } else if (entry->role != ROLE_WRAPPER && !is_helper(walk, walk->at)) {
            if (!is_own(walk, walk->at))
                break;
            last_own = walk->at;
        }
    }
    /* A thread's main function is not called by anything of the program's. */
    bool has_caller =
        walk->at < walk->frames.depth &&
        (is_listed || last_own == SIZE_MAX ||
         frame_at(walk, walk->at)->module == frame_at(walk, last_own)->module ||
         profile_module(walk->activities->profile, frame_at(walk, walk->at)->module)->is_program);
    take_caller(walk, has_caller ? walk->at : last_own);
}

/* Whether a frame's call is the back-off of a loop that spins. */
static bool backs_off(const Walk *walk, size_t at)
{
    const Frame *frame = frame_at(walk, at);
    const LockCode *code = lock_code_of(walk->activities->codes, frame->image, frame->symbol);
    if (!code->steps)
        return false;
    if (!frame->address)
        return code->is_own;
    return lock_code_phase(
        code, function_instruction_at(code->function, frame->address - frame->is_return));
}

/* True if the kernel's frames decide the activity. Otherwise what they suggest is left in `found`.
 */
static bool read_kernel_part(Walk *walk, bool is_wait)
{
    Activity *found = &walk->found;
    for (; walk->at < walk->frames.depth; walk->at++) {
        const Entry *entry = entry_at(walk, walk->at);
        if (scope_of(walk->activities, frame_at(walk, walk->at)->module) != SCOPE_KERNEL &&
            entry->scope != SCOPE_KERNEL)
            break;
        if (is_call(entry)) {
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
            if (spins)
                *found = (Activity){.phase = PHASE_SPINNING,
                                    .family = catalogue_atomic(walk->activities->catalogue)};
            walk->at = at;
            leave_lock(walk);
            if (walk->at == walk->frames.depth || entry_at(walk, walk->at)->role != ROLE_IDLE)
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

static Activity find_in_call(Walk *walk, ActivityKey key)
{
    if (read_kernel_part(walk, key.is_wait))
        return walk->found;
    if (key.access_flags & ACCESS_FUTEX && !walk->found.reason)
        walk->found = (Activity){
            REASON_LOCK, key.access_flags & ACCESS_WAKES ? PHASE_RELEASING : PHASE_ACQUIRING,
            catalogue_futex(walk->activities->catalogue), .is_in_call = true};
    size_t first = walk->at;
    if (walk->found.reason == REASON_LOCK && key.access_flags & ACCESS_JOINS) {
        walk->found.reason = REASON_IDLE;
        leave_wait(walk, first);
    } else {
        read_user_part(walk);
    }
    return key.is_wait || walk->found.reason == REASON_LOCK ? walk->found : (Activity){0};
}

static Activity find_at_leaf(Walk *walk, Phase phase)
{
    if (phase)
        walk->found =
            (Activity){.phase = phase, .family = catalogue_atomic(walk->activities->catalogue)};
    if (phase || entry_at(walk, 0)->role == ROLE_LOCK || is_helper(walk, 0))
        leave_lock(walk);
    return walk->found;
}

static const LockStep *blamed_step(const KnownLocation *leaf, const Suspect *suspect)
{
    const Instruction *instruction = leaf->instruction;
    if (instruction && suspect)
        instruction = suspect->symbol == leaf->site->symbol ? suspect->instruction : NULL;
    return instruction ? &leaf->code->steps[function_index(leaf->code->function, instruction)]
                       : NULL;
}

Activity activity_of(Activities *activities, const SampleKey *sample, const Suspect *suspect)
{
    if (sample->flags & SAMPLE_PREEMPTED)
        return (Activity){REASON_PREEMPTED};
    const KnownLocation *leaf = sampled_location(activities, sample->location);
    const LockStep *step = blamed_step(leaf, suspect);
    const Site *site = leaf->site;
    ActivityKey key = {
        site->symbol ? (uintptr_t)site->symbol : (uintptr_t)site->name,
        sample->stack,
        profile_access(activities->profile, sample->access)->flags &
            (ACCESS_FUTEX | ACCESS_WAKES | ACCESS_JOINS),
        step ? step->phase : PHASE_NONE,
        profile_event(activities->profile, sample->event)->kind == EVENT_WAIT,
    };
    bool is_called = key.is_wait || key.access_flags & ACCESS_FUTEX || is_call(leaf->entry) ||
                     leaf->entry->role == ROLE_BACKOFF ||
                     (leaf->in_kernel && is_in_call(activities, sample->stack));
    bool may_be_helper = site->symbol && site->symbol->is_unnamed && sample->stack;
    if (!is_called && !key.phase && leaf->entry->role != ROLE_LOCK && !may_be_helper)
        return (Activity){0};

    uint32_t known = activities->answers.count;
    KnownActivity *answer = interner_get(&activities->answers, &key, sizeof key);
    if (activities->answers.count > known) {
        size_t most = is_called ? MOST_FRAMES_READ : 2 * FARTHEST_LOCK;
        Walk walk = {activities, callers_of(activities->callers, sample, most, false)};
        answer->activity = is_called ? find_in_call(&walk, key) : find_at_leaf(&walk, key.phase);
    }
    Activity activity = answer->activity;
    if (!activity.site && key.phase && step->has_word && !leaf->code->is_own)
        activity.site = &leaf->code->steps[step->anchor];
    return activity;
}

/* An instruction may hold the whole address of a static lock, and then needs no registers. */
static bool find_word_in_code(Activities *activities, const SampleKey *sample, Access *word)
{
    const KnownLocation *leaf = sampled_location(activities, sample->location);
    if (!leaf->instruction)
        return false;
    AccessRule rule =
        access_rule(leaf->code, leaf->instruction, blame_sample(activities->blame, sample), false);
    *word = (Access){.address = (uint64_t)rule.address.displacement,
                     .module = profile_location(activities->profile, sample->location)->module,
                     .kind = MEMORY_STATIC,
                     .flags = rule.flags,
                     .word_offset = rule.word_offset};
    return rule.address.is_known && rule.address.base == NO_REGISTER &&
           rule.address.index == NO_REGISTER && image_variable_at(leaf->site->image, word->address);
}

bool activity_may_have_word(Activities *activities, const SampleKey *sample)
{
    return sample->access || sampled_location(activities, sample->location)->instruction;
}

bool activity_word(Activities *activities, const SampleKey *sample, const Activity *activity,
                   Access *word)
{
    *word = *profile_access(activities->profile, sample->access);
    if (!sample->access && !find_word_in_code(activities, sample, word))
        return false;
    /* Registers in the kernel are about the program's lock, never one of the kernel's own. */
    bool is_argument = sampled_location(activities, sample->location)->in_kernel &&
                       !(word->flags & (ACCESS_READ | ACCESS_WRITE));
    word->address += (uint64_t)word->word_offset;
    return word->flags & ACCESS_LOCK && is_argument == activity->is_in_call;
}
