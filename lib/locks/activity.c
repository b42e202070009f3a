#include "locks/activity.h"

#include "locks/oracle.h"

enum { MOST_FRAMES_READ = 64 };

/* What is known of a location without its stack. */
typedef struct {
    const Entry *entry; /* NULL until the rest is filled in */
    const LockCode *code;
    const Instruction *instruction;
    const Site *site;
    bool in_kernel;
} KnownLocation;

typedef struct {
    uint64_t place;
    uint32_t stack;
    uint16_t access_flags;
    uint8_t phase;
    uint8_t is_wait;
} ActivityKey;

typedef struct {
    ActivityKey key;
    Activity activity;
} KnownActivity;

typedef enum { STACK_UNSEEN, STACK_PLAIN, STACK_IN_CALL } StackKind;

struct Activities {
    const Profile *profile;
    Images *images;
    Callers *callers;
    Blame *blame;
    Walker walker;
    KnownLocation *locations; /* by location */
    uint8_t *stacks;          /* StackKind */
    uint16_t *access_flags;   /* by access; every sample asks, and these stay in the cache */
    Interner answers;
};

const char *const reason_names[] = {"other", "lock", "I/O", "idle", "preempted", "condition", NULL};

Activities *activities_new(const Profile *profile, Images *images, Callers *callers, Blame *blame,
                           const Catalogue *catalogue)
{
    Activities *activities = g_new(Activities, 1);
    *activities = (Activities){profile,
                               images,
                               callers,
                               blame,
                               .locations = g_new0(KnownLocation, profile->locations.count),
                               .stacks = g_new0(uint8_t, profile->stacks.count)};
    activities->access_flags = g_new(uint16_t, profile->accesses.count);
    for (AccessId id = 0; id < profile->accesses.count; id++)
        activities->access_flags[id] = profile_access(profile, id)->flags;
    walker_init(&activities->walker, profile, catalogue);
    interner_init(&activities->answers, sizeof(ActivityKey), sizeof(KnownActivity));
    return activities;
}

void activities_free(Activities *activities)
{
    if (!activities)
        return;
    interner_clear(&activities->answers);
    g_free(activities->access_flags);
    g_free(activities->stacks);
    g_free(activities->locations);
    walker_clear(&activities->walker);
    g_free(activities);
}

Walker *activities_walker(Activities *activities)
{
    return &activities->walker;
}

static const KnownLocation *known_location(Activities *activities, LocationId location)
{
    KnownLocation *leaf = &activities->locations[location];
    if (G_UNLIKELY(!leaf->entry)) {
        ModuleId module = profile_location(activities->profile, location)->module;
        leaf->site = images_site(activities->images, location);
        leaf->entry = walker_entry(&activities->walker, leaf->site->name, module);
        leaf->in_kernel = module_scope(profile_module(activities->profile, module)) == SCOPE_KERNEL;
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
        leaf->code = lock_code_of(activities->walker.codes, leaf->site->image,
                                  is_clock ? NULL : leaf->site->symbol);
        if (leaf->code->steps && leaf->site->has_address)
            leaf->instruction = function_instruction_at(leaf->code->function, leaf->site->address);
    }
    return leaf;
}

/* Whether the kernel is in a system call that locks make. */
static bool is_in_call(Activities *activities, StackId id)
{
    if (activities->stacks[id] == STACK_UNSEEN) {
        Stack stack = profile_stack(activities->profile, id);
        activities->stacks[id] = STACK_PLAIN;
        for (uint32_t i = 0; i < stack.depth; i++) {
            const KnownLocation *frame = known_location(activities, stack.frames[i]);
            if (entry_is_call(frame->entry) || frame->entry->role == ROLE_BACKOFF)
                activities->stacks[id] = STACK_IN_CALL;
            if (!frame->in_kernel)
                break;
        }
    }
    return activities->stacks[id] == STACK_IN_CALL;
}

static const LockStep *blamed_step(const KnownLocation *leaf, const Suspect *suspect)
{
    const Instruction *instruction = leaf->instruction;
    if (instruction && suspect)
        instruction = suspect->symbol == leaf->site->symbol ? suspect->instruction : NULL;
    const LockStep *blamed = instruction ? &leaf->code->steps[instruction->index] : NULL;
    /* The top of a spin loop shares its blame with the way in, which runs only once. */
    if (blamed && !blamed->phase &&
        lock_code_phase(leaf->code, leaf->instruction) == PHASE_SPINNING)
        return &leaf->code->steps[leaf->instruction->index];
    return blamed;
}

static bool is_in_lock_call(Activities *activities, const SampleKey *sample,
                            const KnownLocation *leaf)
{
    return activities->access_flags[sample->access] & ACCESS_FUTEX || entry_is_call(leaf->entry) ||
           leaf->entry->role == ROLE_BACKOFF ||
           (leaf->in_kernel && is_in_call(activities, sample->stack));
}

static bool may_be_helper(const SampleKey *sample, const KnownLocation *leaf)
{
    return leaf->site->symbol && leaf->site->symbol->is_unnamed && sample->stack;
}

static bool is_wait(const Activities *activities, const SampleKey *sample)
{
    return sample_kind(activities->profile, sample) == EVENT_WAIT;
}

static Activity walk(Activities *activities, const SampleKey *sample, ActivityKey key,
                     bool is_called)
{
    uint32_t known = activities->answers.count;
    KnownActivity *answer = interner_get(&activities->answers, &key, sizeof key);
    if (activities->answers.count > known) {
        Frames frames = callers_of(activities->callers, sample,
                                   is_called ? MOST_FRAMES_READ : 2 * FARTHEST_LOCK, false);
        answer->activity =
            is_called ? walk_from_call(&activities->walker, frames, key.is_wait, key.access_flags)
                      : walk_from_leaf(&activities->walker, frames, key.phase);
    }
    return answer->activity;
}

Activity activity_of(Activities *activities, const SampleKey *sample, const Suspect *suspect)
{
    const KnownLocation *leaf = sampled_location(activities, sample->location);
    const LockStep *step = blamed_step(leaf, suspect);
    const Site *site = leaf->site;
    ActivityKey key = {
        site->symbol ? (uintptr_t)site->symbol : (uintptr_t)site->name,
        sample->stack,
        activities->access_flags[sample->access] & (ACCESS_FUTEX | ACCESS_WAKES | ACCESS_JOINS),
        step ? step->phase : PHASE_NONE,
        is_wait(activities, sample),
    };
    bool is_called = key.is_wait || is_in_lock_call(activities, sample, leaf);
    if (!is_called && !key.phase && leaf->entry->role != ROLE_LOCK && !may_be_helper(sample, leaf))
        return (Activity){0};
    /* The frame that a wait is given to may be the sampled one, which is then told by its line. */
    key.place = key.is_wait ? (uintptr_t)leaf : key.place;
    Activity activity = walk(activities, sample, key, is_called);
    /* A thread that yields in a spin loop looks preempted, but it is the lock that it awaits. */
    if (sample->flags & SAMPLE_PREEMPTED && !activity.has_backed_off)
        return (Activity){REASON_PREEMPTED};
    if (!activity.site && key.phase && step->has_word && !leaf->code->is_own)
        activity.site = lock_site_of_access(
            activities->walker.sites, callers_of(activities->callers, sample, 1, false).frames[0],
            function_instruction(leaf->code->function, step->anchor), leaf->code);
    return activity;
}

bool activity_may_be_lock(Activities *activities, const SampleKey *sample)
{
    if (sampled_location(activities, sample->location)->instruction)
        return true;
    Reason reason = activity_of(activities, sample, NULL).reason;
    return reason == REASON_LOCK || reason == REASON_CONDITION;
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

static bool find_sampled_word(Activities *activities, const SampleKey *sample,
                              const Activity *activity, Access *word)
{
    *word = *profile_access(activities->profile, sample->access);
    if (word->flags & ACCESS_IN_FRAME)
        return !activity->is_in_kernel;
    if (activity->is_parked || (!sample->access && !find_word_in_code(activities, sample, word)))
        return false;
    /* Registers in the kernel are about the program's lock, never one of the kernel's own. */
    bool is_argument =
        (word->flags & ACCESS_FUTEX || known_location(activities, sample->location)->in_kernel) &&
        !(word->flags & (ACCESS_READ | ACCESS_WRITE));
    word->address += (uint64_t)word->word_offset;
    return word->flags & ACCESS_LOCK && is_argument == activity->is_in_call;
}

bool activity_word(Activities *activities, const SampleKey *sample, const Activity *activity,
                   Access *word)
{
    if (find_sampled_word(activities, sample, activity, word))
        return true;
    const LockSite *site = activity_naming_site(activity);
    *word = site ? site->word : (Access){0};
    return word->kind;
}
