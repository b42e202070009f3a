#include "code/loop.h"

enum { MOST_VISITS = 128, LONGEST_POLL = 12 };

typedef struct {
    uint32_t at;
    uint8_t parent;
    uint8_t length; /* of the way here, in instructions */
} Visit;

static Loop way_to(const Visit *visits, const Visit *last)
{
    Loop loop = {.count = last->length};
    for (uint32_t i = loop.count; i-- > 0; last = &visits[last->parent])
        loop.members[i] = last->at;
    return loop;
}

static bool was_visited(const Visit *visits, size_t count, uint32_t at)
{
    for (size_t i = 0; i < count; i++)
        if (visits[i].at == at)
            return true;
    return false;
}

Loop loop_through(const Function *function, const bool *is_allowed, uint32_t at)
{
    Visit visits[MOST_VISITS] = {{at, 0, 1}};
    for (size_t next = 0, count = 1; next < count; next++) {
        Indexes after = function_successors(function, visits[next].at);
        for (uint32_t i = 0; i < MIN(after.count, MOST_VISITS); i++) {
            uint32_t to = indexes_at(after, i);
            if (to == at)
                return way_to(visits, &visits[next]);
            if ((!is_allowed || is_allowed[to]) && count < MOST_VISITS &&
                visits[next].length < LONGEST_LOOP && !was_visited(visits, count, to))
                visits[count++] = (Visit){to, (uint8_t)next, visits[next].length + 1};
        }
    }
    return (Loop){0};
}

Loop loop_that_polls(const Function *function, uint32_t at)
{
    Flow flow = function_flow(function, at);
    uint64_t target = flow == FLOW_BRANCH || flow == FLOW_JUMP ? function_target(function, at) : 0;
    if (!target || target >= function_address(function, at) ||
        (at >= LONGEST_POLL && target <= function_address(function, at - LONGEST_POLL)))
        return (Loop){0};
    uint32_t first = function_index_at(function, target);
    if (first > at || at - first >= LONGEST_POLL)
        return (Loop){0};
    for (uint32_t i = first; i < at; i++)
        if (function_flow(function, i) != FLOW_NEXT && function_flow(function, i) != FLOW_BRANCH)
            return (Loop){0};
    Loop loop = {0};
    uint64_t written = 0, carried = 0;
    for (uint32_t i = first; i <= at; i++) {
        const Instruction *member = function_instruction(function, i);
        if (member->memory.writes || member->traits & TRAIT_SYSCALL ||
            (i > first && member->after_gap))
            return (Loop){0};
        carried |= member->reads & ~written;
        written |= member->writes;
        if (carried & written)
            return (Loop){0};
        loop.members[loop.count++] = member->index;
    }
    return loop;
}
