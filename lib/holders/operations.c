#include "holders/operations.h"

#include "locks/loops.h"
#include "locks/semaphores.h"

enum {
    MOST_VISITS = 24, /* instructions between an atomic one and the call of its slow path */
    LARGEST_LOCK = 16,
};

const Values *body_values(Body *body)
{
    return body->values = body->values ?: values_new(body->function);
}

void body_clear(Body *body)
{
    g_clear_pointer(&body->values, values_free);
}

static const Symbol *function_in_slot(const Body *body, const Instruction *load)
{
    const MemoryOperand *memory = &load->memory;
    return memory->reads && memory->is_plain && memory->base == NO_REGISTER &&
                   memory->index == NO_REGISTER
               ? image_function_in_slot(body->image, (uint64_t)memory->displacement)
               : NULL;
}

/* Following registers is costly, and of use only where one is loaded from a slot. */
static const Symbol *function_in_register(Body *body, uint32_t at, Register reg)
{
    bool is_loaded = false;
    for (uint32_t i = 0; i < body->function->count && !is_loaded; i++) {
        const Instruction *load = function_instruction(body->function, i);
        is_loaded = load->effect.kind == EFFECT_LOAD && load->effect.destination == reg &&
                    function_in_slot(body, load);
    }
    const Values *values = is_loaded ? body_values(body) : NULL;
    const Instruction *load =
        values ? values_writer(values, values_before(values, at, reg).origin) : NULL;
    return load && load->effect.kind == EFFECT_LOAD ? function_in_slot(body, load) : NULL;
}

const Symbol *body_callee(Body *body, uint32_t at)
{
    Flow flow = function_flow(body->function, at);
    if (flow != FLOW_CALL && flow != FLOW_JUMP)
        return NULL;
    const Instruction *call = function_uncommon(body->function, at);
    if (call && call->effect.kind == EFFECT_GO)
        return call->effect.source == NO_REGISTER ? function_in_slot(body, call)
               : call->flow == FLOW_CALL ? function_in_register(body, at, call->effect.source)
                                         : NULL;
    const Symbol *callee = image_callee(body->image, body->function, at);
    return callee && callee != image_other_part(body->image, body->symbol) ? callee : NULL;
}

/* Of its low 32 bits. */
static bool is_constant(Body *body, uint32_t at, Register reg, int32_t *constant)
{
    SymbolicValue value = values_before(body_values(body), at, reg);
    const Instruction *writer = values_writer(body->values, value.origin);
    *constant = writer ? (int32_t)writer->effect.constant : value.offset;
    return value.origin == ORIGIN_ZERO ||
           (writer && !value.offset && writer->effect.kind == EFFECT_SUM &&
            writer->effect.source == NO_REGISTER && writer->effect.other == NO_REGISTER);
}

int64_t body_constant_argument(Body *body, uint32_t at, unsigned index)
{
    const MachineFacts *facts = machine_facts(body->function->machine);
    int32_t constant;
    return index < facts->argument_count &&
                   is_constant(body, at, facts->arguments[index], &constant)
               ? MAX(constant, -1)
               : -1;
}

static LockOperation operation_at(Body *body, uint32_t at, SectionEffect effect)
{
    const Values *values = body_values(body);
    return (LockOperation){effect, reference_of(body->function, values, values_address(values, at)),
                           .symbol = body->symbol,
                           .instruction = function_instruction(body->function, at)};
}

LockOperation operation_of_listed(Body *body, uint32_t at, const Symbol *callee)
{
    SectionRule rule =
        catalogue_section(body->catalogue, callee->name, body_constant_argument(body, at, 1));
    bool is_semaphore = rule.effect && rule.family && rule.family->signals;
    if (is_semaphore && semaphore_use(body->catalogue, body->image, body->function,
                                      body_values(body), at) == SEMAPHORE_SIGNAL)
        return (LockOperation){0};
    return (LockOperation){rule.effect,
                           reference_in_argument(body->function, body_values(body), at, 0),
                           rule.family,
                           body->symbol,
                           function_instruction(body->function, at),
                           .is_weak = is_semaphore};
}

/* The call that follows an atomic instruction on some way, with the same lock as its argument. */
static LockOperation find_slow_path(Body *body, uint32_t atomic, Reference word)
{
    uint32_t visits[MOST_VISITS] = {atomic};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        const Instruction *instruction = function_instruction(body->function, visits[next]);
        const Symbol *callee = body_callee(body, visits[next]);
        LockOperation called =
            callee ? operation_of_listed(body, visits[next], callee) : (LockOperation){0};
        if (called.effect && references_are_near(called.lock, word, LARGEST_LOCK)) {
            called.slow_path = visits[next];
            return called;
        }
        if (next > 0 && (instruction->flow == FLOW_CALL || instruction->kind == KIND_ATOMIC))
            continue;
        Indexes after = function_successors(body->function, visits[next]);
        for (uint32_t i = 0; i < after.count && count < MOST_VISITS; i++)
            visits[count++] = indexes_at(after, i);
    }
    return (LockOperation){0};
}

static bool has_mnemonic(const Instruction *atomic, const char *const *starts)
{
    const char *text = atomic->text + (g_str_has_prefix(atomic->text, "lock ") ? 5 : 0);
    while (*starts && !g_str_has_prefix(text, *starts))
        starts++;
    return *starts;
}

/* The register whose value goes into the word, or NO_REGISTER. */
static Register operand_of(const Function *function, const Instruction *atomic)
{
    uint64_t operands =
        atomic->reads & ~register_bit(atomic->memory.base) & ~register_bit(atomic->memory.index);
    /* A compare-and-swap also reads, and overwrites, the value that it expects. */
    if (atomic->traits & TRAIT_COMPARE_AND_SWAP)
        operands &= ~atomic->writes;
    Register first = (Register)(operands ? __builtin_ctzll(operands) : NO_REGISTER);
    return first < machine_facts(function->machine)->register_count ? first : NO_REGISTER;
}

/* A lock is taken by setting or raising its word, and released by clearing or lowering it. */
static SectionEffect effect_of_atomic(Body *body, uint32_t at)
{
    const Instruction *atomic = function_instruction(body->function, at);
    if (has_mnemonic(atomic, (const char *[]){"sub", "dec", "and", "btr", "ldclr", "stclr", NULL}))
        return SECTION_END;
    if (has_mnemonic(atomic, (const char *[]){"bts", NULL}))
        return SECTION_EXCLUSIVE;
    Register operand = operand_of(body->function, atomic);
    int32_t constant;
    if (operand == NO_REGISTER || !is_constant(body, at, operand, &constant))
        return atomic->traits & TRAIT_LOAD_RESERVED ? SECTION_NONE : SECTION_EITHER;
    if (has_mnemonic(atomic, (const char *[]){"xadd", "add", "ldadd", NULL}))
        return constant < 0 ? SECTION_END : SECTION_EITHER;
    return constant ? SECTION_EXCLUSIVE : SECTION_END;
}

/* A change whose result nobody looks at cannot take a lock. */
static bool is_unconditional(const Body *body, uint32_t at)
{
    return function_instruction(body->function, at)->kind == KIND_ATOMIC &&
           !function_instruction(body->function, at)->writes &&
           !atomic_is_tested(body->function, at);
}

LockOperation operation_of_access(Body *body, uint32_t at)
{
    const Instruction *access = function_instruction(body->function, at);
    const LockStep *step = body->code->steps ? &body->code->steps[at] : &(LockStep){0};
    if (access->kind != KIND_ATOMIC)
        return step->phase == PHASE_SPINNING && step->touches_lock && step->anchor == at &&
                       !access->memory.writes
                   ? operation_at(body, at, SECTION_EXCLUSIVE)
                   : (LockOperation){0};
    LockOperation own = operation_at(body, at, effect_of_atomic(body, at));
    LockOperation called = find_slow_path(body, at, own.lock);
    if (called.effect)
        return called;
    bool is_locks = step->touches_lock && step->phase &&
                    (own.effect == SECTION_END || !is_unconditional(body, at));
    return is_locks ? own : (LockOperation){0};
}

LockOperation operation_of_store(Body *body, uint32_t at)
{
    const MemoryOperand *memory = &function_instruction(body->function, at)->memory;
    if (!memory->writes || function_is_stack_slot(body->function, memory))
        return (LockOperation){0};
    LockOperation store = operation_at(body, at, SECTION_END);
    store.is_weak = true;
    return store;
}
