#include "holders/sightings.h"

#include "holders/takes.h"

typedef struct {
    Section key;
    Section *section;
} KnownSection;

/* The sections of a lock that one list of callers leads to. */
typedef struct {
    const LockRow *row;
    uint64_t callers;
    Section *section;
    bool is_one;
} Callee;

typedef struct {
    Sightings *sightings;
    const HolderSources *sources;
    TakenLocks *taken;
    const KeyUse *uses;
    Interner callees;
    EventId wait;
} Sighter;

/* A key's sample, and what is known of it at a glance. */
typedef struct {
    SampleKey sample;
    const Suspect *suspect;
    Activity activity;
} Glance;

static Glance glance_at(const Sighter *sighter, uint32_t key)
{
    const HolderSources *sources = sighter->sources;
    Glance glance = {*profile_moment_key(sources->profile, key)};
    if (sighter->uses[key].kind >= MOMENT_ASLEEP) {
        glance.sample.event = sighter->wait;
    } else {
        Suspects suspects = blame_sample(sources->blame, &glance.sample);
        for (uint32_t i = 0; i < suspects.count; i++)
            if (!glance.suspect || suspects.suspects[i].share > glance.suspect->share)
                glance.suspect = &suspects.suspects[i];
    }
    glance.activity = locks_activity(sources->locks, &glance.sample, glance.suspect);
    return glance;
}

static const StackSections *read_stack(Sighter *sighter, const Glance *glance, Frames *stack)
{
    *stack = callers_of(sighter->sources->callers, &glance->sample, SIZE_MAX, false);
    const Suspect *suspect = glance->suspect;
    return stack_sections(
        sighter->sightings->stacks, *stack,
        suspect && suspect->symbol == stack->frames[0]->symbol ? suspect->instruction : NULL);
}

static const FrameSection *last_handled(const StackSections *found)
{
    const GArray *handled = found->handled;
    return handled->len ? &g_array_index(handled, FrameSection, handled->len - 1) : NULL;
}

/* The samples that are at a lock tell which lock each place takes. */
static void find_lock(Sighter *sighter, uint32_t key)
{
    Sighting *sighting = &sighter->sightings->by_key[key];
    Glance glance = glance_at(sighter, key);
    sighting->reason = glance.activity.reason;
    if (sighting->reason != REASON_LOCK)
        return;
    sighting->lock = locks_identify(sighter->sources->locks, &glance.sample, glance.suspect);
    Frames stack;
    const StackSections *found = read_stack(sighter, &glance, &stack);
    bool is_sure = sighting->lock.word || sighting->lock.row->is_named;
    for (guint i = 0; is_sure && !glance.activity.is_in_kernel && i < found->handled->len; i++)
        taken_locks_add(sighter->taken, &g_array_index(found->handled, FrameSection, i), stack,
                        sighting->lock.row, sighter->uses[key].count);
}

static uint64_t hash_from(Frames stack, size_t first)
{
    uint64_t hash = 0;
    for (size_t at = first; at < stack.depth; at++)
        hash = (hash + (uintptr_t)stack.frames[at]) * 0x9e3779b97f4a7c15;
    return hash;
}

static Section *section_at(Sighter *sighter, const FrameSection *place, Frames stack,
                           const LockRow *row, uint32_t key)
{
    Section wanted = {place->take,
                      row,
                      hash_from(stack, place->outer),
                      frame_section_holder(place, stack),
                      .mode = place->mode,
                      .is_unsure = place->is_unsure,
                      .frame = place->frame,
                      .key = key};
    KnownSection *known =
        interner_get(&sighter->sightings->sections, &wanted, offsetof(Section, frame));
    if (known->section)
        return known->section;
    for (size_t at = place->outer; at < stack.depth; at++)
        wanted.outer_depth += stack.frames[at]->address || !stack.frames[at]->symbol;
    Section *section = known->section = g_memdup2(&wanted, sizeof wanted);
    Callee *callee =
        interner_get(&sighter->callees, &(Callee){row, wanted.callers}, offsetof(Callee, section));
    callee->is_one = !callee->section || (callee->is_one && callee->section->take == section->take);
    callee->section = section;
    return section;
}

/* The depth, if it is not there. */
static size_t index_of(const Frame *frame, Frames stack)
{
    size_t at = 0;
    while (at < stack.depth && stack.frames[at] != frame)
        at++;
    return at;
}

/* The index of the first frame outside a release and the functions that only pass it on. */
static size_t outside_release(const Glance *glance, const StackSections *found, Frames stack)
{
    if (found->handled->len)
        return MIN(last_handled(found)->outer, stack.depth - 1);
    return index_of(glance->activity.frame, stack);
}

/*
 * A function that is called through a pointer, and ends by jumping to the release, is on no stack.
 * It is known again by its callers. Failing that, the section is taken to be the caller's own.
 */
static void find_released(Sighter *sighter, uint32_t key)
{
    Sighting *sighting = &sighter->sightings->by_key[key];
    Glance glance = glance_at(sighter, key);
    Frames stack;
    const StackSections *found = read_stack(sighter, &glance, &stack);
    if (found->is_bounded) {
        const FrameSection *place = last_handled(found);
        sighting->released =
            section_at(sighter, place, stack, taken_lock(sighter->taken, place, stack), key);
        return;
    }
    size_t at = outside_release(&glance, found, stack);
    if (at == stack.depth || !stack.frames[at]->name)
        return;
    Callee callee = *(Callee *)interner_get(&sighter->callees,
                                            &(Callee){sighting->lock.row, hash_from(stack, at)},
                                            offsetof(Callee, section));
    sighting->is_bounded = callee.section && callee.section->take && !found->handled->len;
    bool has_readers = glance.activity.family && glance.activity.family->has_readers;
    FrameSection place = {NULL, has_readers ? SECTION_SHARED : SECTION_EITHER, stack.frames[at],
                          at + 1};
    sighting->released = sighting->is_bounded && callee.is_one
                             ? callee.section
                             : section_at(sighter, &place, stack, NULL, key);
}

/*
 * Those of the frames from `first` on. A lock that is being taken or released is not held, and one
 * that is taken twice is held once.
 */
static void add_held(Sighter *sighter, const StackSections *found, Frames stack, size_t first,
                     uint32_t key)
{
    Sightings *sightings = sighter->sightings;
    Sighting *sighting = &sightings->by_key[key];
    sighting->first_held = sightings->held->len;
    for (guint i = 0; i < found->held->len; i++) {
        const FrameSection *place = &g_array_index(found->held, FrameSection, i);
        if (place->outer <= first && first > 0)
            continue;
        const LockRow *row = taken_lock(sighter->taken, place, stack);
        bool is_new = row != sighting->lock.row;
        for (uint32_t k = 0; k < sighting->held_count; k++)
            is_new &= sighting_held(sightings, sighting, k)->row != row;
        if (!is_new)
            continue;
        g_ptr_array_add(sightings->held, section_at(sighter, place, stack, row, key));
        sighting->held_count++;
    }
}

static bool is_in_kernel(const Profile *profile, const Frame *frame)
{
    return module_scope(profile_module(profile, frame->module)) == SCOPE_KERNEL;
}

/* An interrupt hides a spin loop from the lock's own analysis, which starts at the sampled frame.
 */
static void note_interrupted_spin(Sighter *sighter, Sighting *sighting, const StackSections *found,
                                  Frames stack)
{
    const FrameSection *place = last_handled(found);
    if (!sighting->lock.row && place && place->take)
        sighting->lock = (LockId){taken_lock(sighter->taken, place, stack), NULL, -1};
    sighting->is_waiting = sighting->lock.row;
}

static void find_sections(Sighter *sighter, uint32_t key)
{
    const Profile *profile = sighter->sources->profile;
    Sighting *sighting = &sighter->sightings->by_key[key];
    MomentKind kind = sighter->uses[key].kind;
    Glance glance = glance_at(sighter, key);
    const Activity *activity = &glance.activity;
    Frames stack;
    const StackSections *found = read_stack(sighter, &glance, &stack);
    sighting->is_acquiring = sighting->lock.row && activity->phase != PHASE_RELEASING;
    if (kind == MOMENT_SAMPLE)
        sighting->is_waiting =
            sighting->is_acquiring && (activity->phase == PHASE_SPINNING || activity->is_in_call);
    else if (found->is_spinning)
        note_interrupted_spin(sighter, sighting, found, stack);
    sighting->is_waiting |= sighting->lock.row && activity->has_backed_off;
    sighting->is_parked = activity->is_parked || (activity->family && activity->family->parks) ||
                          profile_access(profile, glance.sample.access)->flags & ACCESS_IN_FRAME;
    sighting->is_in_call = activity->is_in_call;
    sighting->has_backed_off = activity->has_backed_off;
    sighting->is_bounded = found->is_bounded;
    sighting->root = stack.frames[stack.depth - 1];
    sighting->place = frames_place(stack, profile);
    sighter->sightings->has_kernel |=
        kind == MOMENT_SAMPLE && is_in_kernel(profile, stack.frames[0]);
    /* Whoever sleeps on a lasting lock has let go of those that guard its tables. */
    bool is_queued =
        kind >= MOMENT_ASLEEP && sighting->is_acquiring && activity->family->is_lasting;
    add_held(sighter, found, stack, is_queued ? index_of(activity->frame, stack) : 0, key);
    if (kind >= MOMENT_ASLEEP && sighting->lock.row)
        sighter->sightings->lock_spells += (guint)sighter->uses[key].count;
    sighter->sightings->has_lock[key] = sighting->lock.row || sighting->held_count;
}

void sightings_init(Sightings *sightings, const HolderSources *sources, const MomentSurvey *survey)
{
    const Profile *profile = sources->profile;
    *sightings = (Sightings){
        g_new0(Sighting, profile->moment_keys.count), g_new0(bool, profile->moment_keys.count),
        g_ptr_array_new(), .has_blind_sleeps = survey->has_blind_sleeps,
        .stacks = stack_reading_new(locks_walker(sources->locks), sources->images)};
    interner_init(&sightings->sections, offsetof(Section, frame), sizeof(KnownSection));
    const KeyUse *uses = survey->uses;
    Sighter sighter = {sightings, sources, taken_locks_new(sources->locks), uses};
    interner_init(&sighter.callees, offsetof(Callee, section), sizeof(Callee));
    profile_find_event(profile, "wait", &sighter.wait);
    locks_census(sources->locks);
    for (uint32_t key = 0; key < profile->moment_keys.count; key++)
        if (uses[key].count)
            find_lock(&sighter, key);
    for (uint32_t key = 0; key < profile->moment_keys.count; key++)
        if (uses[key].count)
            find_sections(&sighter, key);
    for (uint32_t key = 0; key < profile->moment_keys.count; key++)
        if (uses[key].kind == MOMENT_WAKE)
            find_released(&sighter, key);
    interner_clear(&sighter.callees);
    taken_locks_free(sighter.taken);
}

void sightings_clear(Sightings *sightings)
{
    for (uint32_t i = 0; i < sightings->sections.count; i++) {
        Section *section = ((KnownSection *)interner_item(&sightings->sections, i))->section;
        g_clear_pointer(&section->samples, g_array_unref);
        g_free(section);
    }
    interner_clear(&sightings->sections);
    stack_reading_free(sightings->stacks);
    g_ptr_array_unref(sightings->held);
    g_free(sightings->has_lock);
    g_free(sightings->by_key);
}
