#include "locks/loops.h"

enum { FARTHEST_TEST = 6 };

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
