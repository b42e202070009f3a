#include "holders/takes.h"

/* A place is taken to have one lock if no more of its samples than this share had others. */
static const double MOST_STRAYS = 0.1;

/* The majority vote of Boyer and Moore, with weights. */
typedef struct {
    const void *place;
    const Frame *caller; /* NULL for any */
    const LockRow *leader;
    uint64_t lead, samples;
    const LockRow *row; /* the answer, once it has been asked for */
} Poll;

struct TakenLocks {
    Locks *locks;
    Interner polls;
};

TakenLocks *taken_locks_new(Locks *locks)
{
    TakenLocks *taken = g_new(TakenLocks, 1);
    taken->locks = locks;
    interner_init(&taken->polls, offsetof(Poll, leader), sizeof(Poll));
    return taken;
}

void taken_locks_free(TakenLocks *taken)
{
    interner_clear(&taken->polls);
    g_free(taken);
}

static Poll *poll_of(TakenLocks *taken, const void *place, const Frame *caller)
{
    return interner_get(&taken->polls, &(Poll){place, caller}, offsetof(Poll, leader));
}

static void vote(Poll *poll, const LockRow *row, uint64_t samples)
{
    poll->samples += samples;
    if (row == poll->leader) {
        poll->lead += samples;
    } else if (samples > poll->lead) {
        poll->leader = row;
        poll->lead = samples - poll->lead;
    } else {
        poll->lead -= samples;
    }
}

static const LockRow *winner(const Poll *poll)
{
    return (double)poll->lead >= (1 - 2 * MOST_STRAYS) * (double)poll->samples ? poll->leader
                                                                               : NULL;
}

static const Frame *caller_of(const FrameSection *section, Frames stack)
{
    return section->outer < stack.depth ? stack.frames[section->outer] : NULL;
}

void taken_locks_add(TakenLocks *taken, const FrameSection *section, Frames stack,
                     const LockRow *row, uint64_t samples)
{
    if (!section->take)
        return;
    vote(poll_of(taken, section->take, NULL), row, samples);
    if (caller_of(section, stack))
        vote(poll_of(taken, section->take, caller_of(section, stack)), row, samples);
}

static const LockSite *site_of(Walker *walker, const LockOperation *take, const Frame *holder)
{
    const Instruction *instruction = take->instruction;
    Frame frame = {take->symbol->name,
                   holder->module,
                   holder->image,
                   take->symbol,
                   instruction->address + instruction->size,
                   true};
    const LockCode *code = lock_code_of(walker->codes, frame.image, frame.symbol);
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP)
        return instruction->size ? lock_site_of_call(walker->sites, &frame) : NULL;
    return code->steps ? lock_site_of_access(walker->sites, &frame, instruction, code) : NULL;
}

static const LockRow *row_by_code(TakenLocks *taken, const FrameSection *section, Frames stack,
                                  bool has_several)
{
    Walker *walker = locks_walker(taken->locks);
    const LockOperation *take = &section->take->operation;
    /* A place that has been seen with several locks must not be given one of them. */
    const LockSite *site = has_several ? NULL : site_of(walker, take, section->frame);
    Activity activity = {.family = take->family ?: catalogue_atomic(walker->catalogue),
                         .caller = take->symbol->is_unnamed ? frame_section_holder(section, stack)
                                                            : take->symbol->name,
                         .site = site};
    return census_row_without_word(locks_census(taken->locks), &activity);
}

static const LockRow *static_row(TakenLocks *taken, const FrameSection *section)
{
    const LockOperation *take = &section->take->operation;
    Access word = {(uint64_t)take->lock.offset, .module = section->frame->module,
                   .kind = MEMORY_STATIC};
    const Family *family = take->family ?: catalogue_atomic(locks_walker(taken->locks)->catalogue);
    return reference_is_static(take->lock) &&
                   image_segment_holds(section->frame->image, word.address)
               ? census_lock_at(locks_census(taken->locks), &word, family).row
               : NULL;
}

const LockRow *taken_lock(TakenLocks *taken, const FrameSection *section, Frames stack)
{
    Poll anywhere = *poll_of(taken, section->take, NULL);
    Poll *here = poll_of(taken, section->take, caller_of(section, stack));
    if (!here->row)
        here->row = static_row(taken, section) ?: winner(&anywhere) ?: winner(here)
                                               ?: row_by_code(taken, section, stack, anywhere.samples);
    return here->row;
}
