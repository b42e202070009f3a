#include "locks/counters.h"

#include "locks/loops.h"

enum {
    MOST_VISITS = 32,    /* instructions between an atomic one and its slow path */
    SMALL_FUNCTION = 160 /* bytes */
};

static bool is_exchange(const Instruction *atomic)
{
    return atomic->traits & (TRAIT_COMPARE_AND_SWAP | TRAIT_STORE_CONDITIONAL) ||
           atomic->effect.kind == EFFECT_EXCHANGE;
}

/* A lock is taken by swapping in a constant, or in the place of one. An update computes both. */
static bool swaps_constant(const Function *function, const Values *values, uint32_t at)
{
    const Instruction *atomic = function_instruction(function, at);
    if (strstr(atomic->text, "bts"))
        return true;
    uint64_t operands =
        atomic->reads & ~register_bit(atomic->memory.base) & ~register_bit(atomic->memory.index);
    if (!is_exchange(atomic))
        return false;
    for (Register reg = 0; reg < machine_facts(function->machine)->register_count; reg++)
        if (operands & register_bit(reg) && values_before(values, at, reg).origin == ORIGIN_ZERO)
            return true;
    return false;
}

static bool has_system_call(const Function *function)
{
    for (uint32_t at = 0; function && at < function->count; at++)
        if (function_instruction(function, at)->traits & TRAIT_SYSCALL)
            return true;
    return false;
}

static bool is_slow_path(const Atomics *atomics, const Instruction *instruction)
{
    const Catalogue *catalogue = atomics->catalogue;
    const Function *function = atomics->function;
    Image *image = atomics->image;
    if (instruction->traits & TRAIT_SYSCALL ||
        atomics->steps[instruction->index].phase == PHASE_SPINNING)
        return true;
    bool leaves = instruction->target && !function_instruction_at(function, instruction->target);
    const Symbol *callee = image && leaves ? image_symbol_at(image, instruction->target) : NULL;
    if (!callee)
        return false;
    if (callee->is_unnamed)
        return callee->size <= SMALL_FUNCTION && has_system_call(image_function(image, callee));
    const Entry *entry = catalogue_find(catalogue, callee->name, SCOPE_ANY);
    if (entry->role == ROLE_LOCK)
        return !entry->family->signals ||
               (entry->family->is_primitive && entry->phase == PHASE_ACQUIRING);
    return entry->role == ROLE_WRAPPER || entry->role == ROLE_BACKOFF ||
           (!entry->role && catalogue_hint(catalogue, callee->name).is_lock);
}

/* Only the way that the test's branch takes is followed: compilers put slow paths out of line. */
static bool leads_to_slow_path(const Atomics *atomics, uint32_t at)
{
    const Function *function = atomics->function;
    const Instruction *next = function_instruction(function, at);
    bool has_branched = false;
    for (int visits = 0; next && visits < MOST_VISITS; visits++) {
        if (has_branched && is_slow_path(atomics, next))
            return true;
        if (next->flow == FLOW_JUMP || (next->flow == FLOW_BRANCH && !has_branched)) {
            has_branched |= next->flow == FLOW_BRANCH;
            next = function_instruction_at(function, next->target);
        } else if (next->flow == FLOW_NEXT || next->flow == FLOW_BRANCH) {
            next = function_instruction_at(function, next->address + next->size);
        } else {
            return false;
        }
    }
    return false;
}

bool access_is_of_lock(const Atomics *atomics, uint32_t at)
{
    const Function *function = atomics->function;
    const Instruction *access = function_instruction(function, at);
    if (!atomics->steps[at].touches_lock || !atomic_is_tested(function, at))
        return false;
    if (access->kind == KIND_ATOMIC)
        return swaps_constant(function, atomics->values, at) || leads_to_slow_path(atomics, at);
    return !access->memory.writes && leads_to_slow_path(atomics, at);
}
