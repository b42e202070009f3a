#include "code/loop.h"

enum { MOST_VISITS = 128, LONGEST_POLL = 12, FILTER_BITS = 1024 };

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

typedef struct {
    Visit visits[MOST_VISITS];
    size_t count;
    uint64_t seen[FILTER_BITS / 64]; /* by the low bits of an index, to save most searches */
} Search;

static bool was_visited(const Search *search, uint32_t at)
{
    if (!(search->seen[at % FILTER_BITS / 64] >> at % 64 & 1))
        return false;
    for (size_t i = search->count; i-- > 0;)
        if (search->visits[i].at == at)
            return true;
    return false;
}

static void add_visit(Search *search, Visit visit)
{
    search->visits[search->count++] = visit;
    search->seen[visit.at % FILTER_BITS / 64] |= UINT64_C(1) << visit.at % 64;
}

Loop loop_through(const Function *function, const bool *is_allowed, uint32_t at)
{
    Search search = {.visits = {{at, 0, 1}}, .count = 1};
    for (size_t next = 0; next < search.count; next++) {
        const Visit *from = &search.visits[next];
        Indexes after = function_successors(function, from->at);
        for (uint32_t i = 0; i < MIN(after.count, MOST_VISITS); i++) {
            uint32_t to = indexes_at(after, i);
            if (to == at)
                return way_to(search.visits, from);
            if ((!is_allowed || is_allowed[to]) && search.count < MOST_VISITS &&
                from->length < LONGEST_LOOP && !was_visited(&search, to))
                add_visit(&search, (Visit){to, (uint8_t)next, from->length + 1});
        }
    }
    return (Loop){0};
}

bool jumps_back_a_little(const Function *function, uint32_t at)
{
    Flow flow = function_flow(function, at);
    uint64_t target = flow == FLOW_BRANCH || flow == FLOW_JUMP ? function_target(function, at) : 0;
    return target && target < function_address(function, at) &&
           (at < LONGEST_POLL || target > function_address(function, at - LONGEST_POLL));
}

Loop loop_that_polls(const Function *function, uint32_t at)
{
    if (!jumps_back_a_little(function, at))
        return (Loop){0};
    uint32_t first = function_index_at(function, function_target(function, at));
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
