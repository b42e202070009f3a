#include "locks/loops.h"

enum { LONGEST_POLL = 12, FARTHEST_TEST = 6 };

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
        loop.members[loop.count++] = member->index;
    }
    return carried & written ? (Loop){0} : loop;
}

bool atomic_is_tested(const Function *function, uint32_t at)
{
    const Instruction *atomic = function_instruction(function, at);
    if (atomic->traits & (TRAIT_COMPARE_AND_SWAP | TRAIT_LOAD_RESERVED | TRAIT_STORE_CONDITIONAL))
        return true;
    uint64_t results = atomic->writes;
    bool is_in_flags = !results && atomic->effect.kind != EFFECT_EXCHANGE;
    for (uint32_t i = at + 1; i < MIN(function->count, at + 1 + FARTHEST_TEST); i++) {
        const Instruction *next = function_instruction(function, i);
        bool uses_result = next->reads & results;
        if (next->flow != FLOW_NEXT)
            return next->flow == FLOW_BRANCH && (uses_result || (is_in_flags && !next->reads));
        results = uses_result ? results | next->writes : results & ~next->writes;
        if (!instruction_is_copy(next))
            is_in_flags = uses_result;
    }
    return false;
}
