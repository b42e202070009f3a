#include "locks/loops.h"

enum { LONGEST_POLL = 12, FARTHEST_TEST = 6 };

Loop loop_that_polls(const Function *function, uint32_t at)
{
    const Instruction *branch = &function->instructions[at];
    if ((branch->flow != FLOW_BRANCH && branch->flow != FLOW_JUMP) || !branch->target ||
        branch->target >= branch->address ||
        (at >= LONGEST_POLL && branch->target <= branch[-LONGEST_POLL].address))
        return (Loop){0};
    const Instruction *first = function_instruction_at(function, branch->target);
    if (!first || branch - first >= LONGEST_POLL)
        return (Loop){0};
    Loop loop = {0};
    uint64_t written = 0, carried = 0;
    for (const Instruction *member = first; member <= branch; member++) {
        bool goes_on = member->flow == FLOW_NEXT || member->flow == FLOW_BRANCH;
        if (member->memory.writes || member->traits & TRAIT_SYSCALL ||
            (member < branch && !goes_on) || (member > first && member->after_gap))
            return (Loop){0};
        carried |= member->reads & ~written;
        written |= member->writes;
        loop.members[loop.count++] = function_index(function, member);
    }
    return carried & written ? (Loop){0} : loop;
}

bool atomic_is_tested(const Function *function, uint32_t at)
{
    const Instruction *atomic = &function->instructions[at];
    if (atomic->traits & (TRAIT_COMPARE_AND_SWAP | TRAIT_LOAD_RESERVED | TRAIT_STORE_CONDITIONAL))
        return true;
    uint64_t results = atomic->writes;
    bool is_in_flags = !results && atomic->effect.kind != EFFECT_EXCHANGE;
    for (uint32_t i = at + 1; i < MIN(function->count, at + 1 + FARTHEST_TEST); i++) {
        const Instruction *next = &function->instructions[i];
        bool uses_result = next->reads & results;
        if (next->flow != FLOW_NEXT)
            return next->flow == FLOW_BRANCH && (uses_result || (is_in_flags && !next->reads));
        results = uses_result ? results | next->writes : results & ~next->writes;
        if (!instruction_is_copy(next))
            is_in_flags = uses_result;
    }
    return false;
}
