#include "blame/misprediction.h"

#include "blame/walk.h"
#include "code/loop.h"
#include "code/replay.h"

enum { FARTHEST_FLAGS = 3, FARTHEST_SIBLING = 128, MOST_VISITS = 256 };

/* A way down a tree is picked by a branch, between loads that differ in their displacement. */
static bool has_sibling(const Function *function, const Instruction *load)
{
    uint32_t end = MIN(function->count, load->index + FARTHEST_SIBLING);
    for (uint32_t i = load->index - MIN(load->index, FARTHEST_SIBLING); i < end; i++) {
        const Instruction *other = function_instruction(function, i);
        if (other->effect.kind == EFFECT_LOAD && load->effect.kind == EFFECT_LOAD &&
            other->effect.destination == load->effect.destination &&
            other->memory.base == load->memory.base &&
            other->memory.displacement != load->memory.displacement)
            return true;
    }
    return false;
}

/* Its loop can go no faster than it does, whatever the branches do. */
static bool is_chase(Place load, const Loop *loop)
{
    return replay_feeds_itself(load.function, loop) &&
           !has_sibling(load.function, place_instruction(load));
}

/* True also where there is too much code to tell. */
static bool may_reach(const Function *function, uint32_t from, uint32_t to)
{
    g_auto(Interner) seen;
    interner_init(&seen, sizeof(uint64_t), sizeof(uint64_t));
    interner_add(&seen, &(uint64_t){from}, sizeof(uint64_t));
    for (uint32_t next = 0; next < seen.count; next++) {
        uint32_t at = (uint32_t) * (const uint64_t *)interner_item(&seen, next);
        if (at == to || next == MOST_VISITS)
            return true;
        Indexes after = function_successors(function, at);
        for (uint32_t i = 0; i < after.count; i++)
            interner_add(&seen, &(uint64_t){indexes_at(after, i)}, sizeof(uint64_t));
    }
    return false;
}

static bool is_step(const Instruction *instruction)
{
    const Effect *effect = &instruction->effect;
    return effect->kind == EFFECT_SUM && effect->source == effect->destination &&
           effect->other == NO_REGISTER && effect->constant;
}

/*
 * The registers that decide a branch, or all if memory does. Its flags come from a comparison
 * shortly before, or failing that from a step, since not every step sets them.
 */
static uint64_t tested_registers(const Function *function, uint32_t branch)
{
    const Instruction *at = function_instruction(function, branch);
    uint64_t stepped = 0;
    if (at->reads)
        return at->reads;
    for (uint32_t distance = 1; distance <= MIN(branch, FARTHEST_FLAGS); distance++) {
        const Instruction *setter = function_instruction(function, branch - distance);
        if (setter->traits & TRAIT_COMPARE)
            return setter->memory.reads ? UINT64_MAX : setter->reads;
        if (is_step(setter))
            stepped |= setter->reads;
        else if (!instruction_is_copy(setter) && setter->effect.kind != EFFECT_LOAD &&
                 setter->effect.kind != EFFECT_STORE)
            break;
    }
    return stepped ?: UINT64_MAX;
}

/* Such a branch goes one way until a count runs out, and then the loop is over for good. */
static bool ends_counted_loop(const Function *function, const Loop *loop, uint32_t branch)
{
    uint64_t computed = 0;
    for (uint32_t i = 0; i < loop->count; i++) {
        const Instruction *member = function_instruction(function, loop->members[i]);
        if (!is_step(member) && loop->members[i] != branch)
            computed |=
                member->writes & ~(member->memory.step ? register_bit(member->memory.base) : 0);
    }
    uint64_t tested = tested_registers(function, branch);
    if (tested == UINT64_MAX || tested & computed)
        return false;
    Indexes after = function_successors(function, branch);
    unsigned ways_back = 0;
    for (uint32_t i = 0; i < after.count; i++)
        ways_back += may_reach(function, indexes_at(after, i), loop->members[0]);
    return ways_back == 1;
}

static const char *doubt_of(Place place, const Loop *loop)
{
    const Instruction *instruction = place_instruction(place);
    bool is_in_loop = loop_position(loop, place.index) < loop->count;
    if (instruction->flow == FLOW_CALL)
        return "it is the first load after a return, which may have been mispredicted";
    if (instruction->traits & TRAIT_INDIRECT ||
        (instruction->flow == FLOW_BRANCH &&
         !(is_in_loop && ends_counted_loop(place.function, loop, place.index))))
        return "it is the first load after a branch, which may have been mispredicted";
    return NULL;
}

static bool is_counted(const Function *function, const Loop *loop)
{
    for (uint32_t i = 0; i < loop->count; i++)
        if (function_flow(function, loop->members[i]) == FLOW_BRANCH &&
            ends_counted_loop(function, loop, loop->members[i]))
            return true;
    return false;
}

/* It would take the samples itself. */
static bool shields(const Instruction *instruction)
{
    return instruction->memory.reads ||
           (instruction->kind != KIND_OTHER && instruction->kind != KIND_STORE);
}

/* `loop` is the load's, or empty. */
static const char *doubt_before(Place load, const Loop *loop)
{
    /* The way into a counted loop is taken once, and the way round it many times. */
    bool ignores_entry = is_counted(load.function, loop);
    Walk walk;
    walk.count = 0;
    walk_add(&walk, load, 0);
    for (uint32_t i = 0; i < walk.count; i++) {
        Place place = walk.places[i];
        if (i && ignores_entry && !may_reach(load.function, load.index, place.index))
            continue;
        const char *doubt = i ? doubt_of(place, loop) : NULL;
        if (doubt)
            return doubt;
        if (i && shields(place_instruction(place)))
            continue;
        if (!function_predecessors(place.function, place.index).count)
            return "it is the first load after a call or jump, which may have been mispredicted";
        walk_on(&walk, place, walk.distances[i]);
    }
    return NULL;
}

const char *misprediction_doubt(Place load)
{
    const char *doubt = doubt_before(load, &(Loop){0});
    Loop loop = doubt ? loop_through(load.function, NULL, load.index) : (Loop){0};
    if (!loop.count)
        return doubt;
    return is_chase(load, &loop) ? NULL : doubt_before(load, &loop);
}
