#include "holders/stacks.h"

/* What a frame's place in its function says, whatever the frames within it are doing. */
typedef struct Standing {
    const LockFlow *flow; /* or NULL */
    Takes held;
    Takes unsure;         /* of those, the ones that another way here does not hold */
    Takes held_if_taken;  /* once the callee has taken them */
    Takes held_if_kept;   /* until the callee releases them */
    bool has_taken;       /* a lock for its caller */
    bool has_kept;        /* one that it will release for its caller */
    bool takes_by_callee; /* one for its caller */
    bool releases_by_callee;
    const FlowStep *step; /* that it is in the middle of, or NULL */
    Takes stepped;        /* the section that this begins or ends, if the function has both ends */
    bool is_spinning;
    bool unlocks; /* it waits on a condition */
    bool is_kernel;
} Standing;

typedef struct {
    const Frame *frame;
    const Symbol *inner; /* only for a frame that was put back */
    Standing standing;
    /* A callee that ends by jumping to a lock's function is on no stack by then. */
    Frame *callee;
    Standing at_jump;
} KnownFrame;

struct StackReading {
    Walker *walker;
    Sections *sections;
    Interner frames;
    StackSections found;
};

/* What the frames so far say to the next. */
typedef struct {
    bool has_taken, has_kept, unlocks, passes_step, is_in_program;
} Within;

StackReading *stack_reading_new(Walker *walker, Images *images)
{
    StackReading *reading = g_new(StackReading, 1);
    *reading = (StackReading){walker, sections_new(walker, images),
                              .found = {g_array_new(FALSE, FALSE, sizeof(FrameSection)),
                                        g_array_new(FALSE, FALSE, sizeof(FrameSection))}};
    interner_init(&reading->frames, offsetof(KnownFrame, standing), sizeof(KnownFrame));
    return reading;
}

void stack_reading_free(StackReading *reading)
{
    for (uint32_t i = 0; i < reading->frames.count; i++)
        g_free(((KnownFrame *)interner_item(&reading->frames, i))->callee);
    interner_clear(&reading->frames);
    g_array_unref(reading->found.held);
    g_array_unref(reading->found.handled);
    sections_free(reading->sections);
    g_free(reading);
}

const char *frame_section_holder(const FrameSection *section, Frames stack)
{
    if (stack.frames[section->outer - !!section->outer] == section->frame)
        return frames_lasting_name(stack, section->outer - 1);
    return section->frame->symbol->is_unnamed ? frames_lasting_name(stack, section->outer)
                                              : section->frame->name;
}

static Takes passed_takes(const LockFlow *flow)
{
    Takes passed = 0;
    for (size_t i = 0; i < MOST_TAKES && flow->takes[i]; i++)
        passed |= flow->takes[i]->is_passed ? flow->takes[i]->own : 0;
    return passed;
}

static void set_step(Standing *standing, uint32_t at)
{
    const LockFlow *flow = standing->flow;
    FlowSteps here = lock_flow_steps_at(flow, at);
    for (const FlowStep *step = here.steps; step < here.steps + here.count; step++) {
        Takes stepped =
            flow_step_releases(step) ? flow->taken[at] & step->same : flow->needed[at] & step->own;
        if (stepped || (!standing->stepped && !step->operation.is_weak)) {
            standing->step = step;
            standing->stepped = stepped;
        }
    }
}

/* The instruction whose step a call is part of: itself, or the release that it is the slow path of.
 */
static uint32_t fast_path_of(const LockFlow *flow, uint32_t call)
{
    for (guint i = 0; call && i < flow->steps->len; i++) {
        const FlowStep *step = &g_array_index(flow->steps, FlowStep, i);
        if (step->operation.slow_path == call && flow_step_releases(step))
            return step->at;
    }
    return call;
}

/* Either the instruction is about to run, or it is a call that is under way. */
static Standing standing_at(const LockFlow *flow, uint32_t at, bool is_under_way)
{
    Takes taken = flow->taken[at], needed = flow->needed[at], touched = 0;
    Standing standing = {flow, .has_kept = needed & CALLERS_LOCK};
    FlowSteps here = lock_flow_steps_at(flow, at);
    for (const FlowStep *step = here.steps; step < here.steps + here.count; step++) {
        bool is_callees = is_under_way && step->operation.is_inherited;
        touched |= step->same;
        if (!flow_step_releases(step)) {
            standing.held_if_taken |= is_callees ? needed & step->own : 0;
            standing.takes_by_callee |= is_callees && step->is_passed;
        } else if (!is_under_way) {
            standing.held |= taken & step->same;
            standing.has_kept |= step->is_passed;
        } else if (is_callees) {
            standing.held_if_kept |= taken & step->same;
            standing.releases_by_callee |= step->is_passed;
        }
    }
    standing.held |= taken & needed & ~touched;
    standing.unsure = standing.held & flow->free[at];
    standing.has_taken = taken & ~touched & ~standing.held & passed_takes(flow);
    if (is_under_way)
        set_step(&standing, fast_path_of(flow, at));
    return standing;
}

static bool is_call_of(const Symbol *callee, const Symbol *inner)
{
    return callee && inner &&
           (callee == inner || (g_str_has_prefix(callee->name, inner->name) &&
                                g_str_equal(callee->name + strlen(inner->name), "@plt")));
}

/* A frame that was put back is at one of its calls, and holds what all that fit agree on. */
static Standing standing_at_any_call(Body *body, const LockFlow *flow, const Symbol *inner)
{
    Standing agreed = {flow};
    unsigned count = 0;
    for (int needs_name = 1; needs_name >= 0 && !count; needs_name--) {
        for (uint32_t at = 0; at < flow->function->count; at++) {
            if (function_flow(flow->function, at) != FLOW_CALL ||
                (needs_name && !is_call_of(body_callee(body, at), inner)))
                continue;
            Standing one = standing_at(flow, at, true);
            agreed = count++ ? (Standing){flow, agreed.held & one.held, agreed.unsure | one.unsure}
                             : one;
        }
    }
    return agreed;
}

/* The part of a function that the compiler set apart holds what was held at the jump to it. */
static Standing standing_in_cold_part(StackReading *reading, const Frame *frame)
{
    const Symbol *hot = image_other_part(frame->image, frame->symbol);
    const LockFlow *flow = sections_of(reading->sections, frame->image, hot);
    uint32_t count = 0;
    const Exit *exits = flow ? function_exits(flow->function, &count) : NULL, *last = NULL;
    for (uint32_t i = 0; i < count; i++)
        if (exits[i].target >= frame->symbol->address &&
            exits[i].target <= frame->address - frame->is_return)
            last = &exits[i];
    Standing at_jump = last ? standing_at(flow, last->from, false) : (Standing){0};
    return (Standing){flow, at_jump.held, at_jump.unsure};
}

static void find_jump(StackReading *reading, KnownFrame *known, const Symbol *callee)
{
    const Frame *frame = known->frame;
    const LockFlow *flow = sections_of(reading->sections, frame->image, callee);
    for (guint i = 0; flow && !known->callee && i < flow->steps->len; i++) {
        const FlowStep *step = &g_array_index(flow->steps, FlowStep, i);
        uint32_t at = step->operation.slow_path ?: step->at;
        if (function_flow(flow->function, at) != FLOW_JUMP)
            continue;
        known->callee =
            g_memdup2(&(Frame){callee->name, frame->module, frame->image, callee}, sizeof(Frame));
        known->at_jump = standing_at(flow, at, true);
    }
}

/* Any instruction of a loop that waits for a lock stands for the one that touches its word. */
static void note_inlined_lock(Standing *standing, const LockCode *code,
                              const Instruction *instruction)
{
    if (!code->steps || !instruction)
        return;
    const LockStep *step = &code->steps[instruction->index];
    standing->is_spinning = step->phase == PHASE_SPINNING;
    if (standing->flow && standing->flow->function == code->function && step->phase &&
        step->has_word && !standing->step)
        set_step(standing, step->anchor);
}

static void read_code(StackReading *reading, KnownFrame *known)
{
    const Frame *frame = known->frame;
    g_auto(Body) body = sections_body(reading->sections, frame->image, frame->symbol);
    const LockFlow *flow = sections_of(reading->sections, frame->image, frame->symbol);
    const Instruction *instruction =
        body.function && frame->address
            ? function_instruction_at(body.function, frame->address - frame->is_return)
            : NULL;
    if (!instruction) {
        known->standing = flow ? standing_at_any_call(&body, flow, known->inner) : (Standing){0};
        return;
    }
    uint32_t at = instruction->index;
    if (strstr(frame->symbol->name, ".cold") && !(flow && flow->steps->len))
        known->standing = standing_in_cold_part(reading, frame);
    else if (flow)
        known->standing = standing_at(flow, at, frame->is_return);
    note_inlined_lock(&known->standing, body.code, instruction);
    const Symbol *callee = frame->is_return ? body_callee(&body, at) : NULL;
    if (callee)
        find_jump(reading, known, callee);
}

static const KnownFrame *known_frame(StackReading *reading, const Frame *frame, const Symbol *inner)
{
    uint32_t count = reading->frames.count;
    KnownFrame key = {frame, frame->address ? NULL : inner};
    KnownFrame *known = interner_get(&reading->frames, &key, offsetof(KnownFrame, standing));
    if (reading->frames.count == count)
        return known;
    Walker *walker = reading->walker;
    bool is_kernel = module_scope(profile_module(walker->profile, frame->module)) == SCOPE_KERNEL;
    if (!is_kernel && frame->symbol)
        read_code(reading, known);
    const Entry *entry = walker_entry(walker, frame->name, frame->module);
    known->standing.unlocks =
        entry->family && entry->family->unlocks && entry->phase == PHASE_ACQUIRING;
    known->standing.is_kernel = is_kernel;
    return known;
}

/* The section of the first of some takes. Those of its lock leave the set. */
static FrameSection take_section(const LockFlow *flow, Takes *takes, FrameSection place)
{
    const FlowStep *first = lock_flow_first(flow, *takes);
    place.take = lock_flow_first(flow, first->same);
    place.mode = first->operation.effect;
    for (Takes ways = *takes & first->same; ways; ways &= ways - 1)
        if (lock_flow_first(flow, ways)->operation.effect != place.mode)
            place.mode = SECTION_EITHER;
    *takes &= ~first->same;
    return place;
}

static void add_held(StackSections *found, const Standing *standing, FrameSection place,
                     Within *within)
{
    Takes held = standing->held | (within->has_taken ? standing->held_if_taken : 0) |
                 (within->has_kept ? standing->held_if_kept : 0);
    guint first = found->held->len;
    while (held) {
        const FlowStep *take = lock_flow_first(standing->flow, held);
        place.is_unsure = standing->unsure & take->own;
        FrameSection section = take_section(standing->flow, &held, place);
        /* Two doubts are too many: whether the callee took it, and whether this is the way. */
        if (!section.is_unsure || !take->operation.is_inherited)
            g_array_insert_val(found->held, first, section);
    }
    if (within->unlocks && found->held->len > first) {
        g_array_remove_index(found->held, first);
        within->unlocks = false;
    }
    within->unlocks |= standing->unlocks;
    within->has_taken = standing->has_taken || (within->has_taken && standing->takes_by_callee);
    within->has_kept = standing->has_kept || (within->has_kept && standing->releases_by_callee);
}

/* A callee may use other locks beside the one that it leaves taken, so each link must pass it on.
 */
static void add_handled(StackSections *found, const Standing *standing, FrameSection place,
                        Within *within)
{
    const FlowStep *step = standing->step;
    bool is_handled = step && (!step->operation.is_inherited || within->passes_step);
    within->passes_step = is_handled && step->is_passed;
    if (!is_handled)
        return;
    Takes takes = standing->stepped ?: step->same;
    FrameSection section = takes ? take_section(standing->flow, &takes, place) : place;
    g_array_append_val(found->handled, section);
    found->is_bounded = standing->stepped;
}

static void add_standing(StackSections *found, const Standing *standing, FrameSection place,
                         Within *within)
{
    if (!within->is_in_program)
        found->is_spinning = standing->is_spinning;
    within->is_in_program = !standing->is_kernel;
    add_held(found, standing, place, within);
    add_handled(found, standing, place, within);
}

const StackSections *stack_sections(StackReading *reading, Frames stack, const Instruction *blamed)
{
    StackSections *found = &reading->found;
    g_array_set_size(found->held, 0);
    g_array_set_size(found->handled, 0);
    found->is_bounded = false;
    Within within = {0};
    for (size_t at = 0; at < stack.depth; at++) {
        const Frame *frame = stack.frames[at], *inner = at ? stack.frames[at - 1] : NULL;
        const KnownFrame *known = known_frame(reading, frame, inner ? inner->symbol : NULL);
        if (known->callee && inner && inner->symbol != known->callee->symbol &&
            image_other_part(frame->image, known->callee->symbol) != inner->symbol)
            add_standing(found, &known->at_jump, (FrameSection){.frame = known->callee, at},
                         &within);
        Standing standing = known->standing;
        if (at == 0 && blamed)
            note_inlined_lock(&standing,
                              lock_code_of(reading->walker->codes, frame->image, frame->symbol),
                              blamed);
        add_standing(found, &standing, (FrameSection){.frame = frame, at + 1}, &within);
    }
    return found;
}
