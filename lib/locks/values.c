/*
 * Optimistic value numbering. Values flow along a spanning tree of the flow graph. Wherever another
 * edge then disagrees, the register gets a value of its own from there on, and all is done again.
 */
#include "locks/values.h"

enum { MOST_INSTRUCTIONS = 1 << 14, MOST_ROUNDS = 32, FIRST_ORIGIN = ORIGIN_IMAGE + 1 };

#define NO_PARENT UINT32_MAX

typedef SymbolicValue State[MOST_REGISTERS];

struct Values {
    const Function *function;
    size_t registers;      /* how many of a State's are used */
    SymbolicValue *before; /* so many for each instruction; NULL if nothing is known */
};

typedef struct {
    uint32_t at;
    uint32_t parent;
} Visit;

static SymbolicValue *state_before(const Values *values, uint32_t at)
{
    return values->before + at * values->registers;
}

static SymbolicValue fresh(uint32_t at, Register reg, bool is_written)
{
    return (SymbolicValue){FIRST_ORIGIN + (2 * at + is_written) * MOST_REGISTERS + (uint32_t)reg};
}

static void refresh(const Values *values, SymbolicValue *state, uint64_t registers, uint32_t at,
                    bool is_written)
{
    for (registers &= register_bit((Register)values->registers) - 1; registers;
         registers &= registers - 1) {
        Register reg = (Register)__builtin_ctzll(registers);
        state[reg] = fresh(at, reg, is_written);
    }
}

static SymbolicValue value_in(const SymbolicValue *state, Register reg,
                              const Instruction *instruction)
{
    if (reg != NO_REGISTER)
        return state[reg];
    return (SymbolicValue){instruction->traits & TRAIT_PC_RELATIVE ? ORIGIN_IMAGE : ORIGIN_ZERO};
}

static bool follow_sum(const Function *function, const Instruction *instruction,
                       const SymbolicValue *before, SymbolicValue *sum)
{
    const Effect *effect = &instruction->effect;
    if (effect->kind != EFFECT_SUM || effect->other != NO_REGISTER ||
        effect->destination == NO_REGISTER)
        return false;
    *sum = value_in(before, effect->source, instruction);
    if (__builtin_add_overflow(sum->offset, effect->constant, &sum->offset))
        return false;
    return effect->width >= machine_facts(function->machine)->pointer_size ||
           (effect->width == 4 && sum->origin == ORIGIN_ZERO && sum->offset >= 0);
}

static void run(const Values *values, uint32_t at, SymbolicValue *after)
{
    const Instruction *instruction = function_instruction(values->function, at);
    const MemoryOperand *memory = &instruction->memory;
    const SymbolicValue *before = state_before(values, at);
    memcpy(after, before, values->registers * sizeof(SymbolicValue));
    refresh(values, after, instruction->writes, at, true);
    SymbolicValue sum;
    if (follow_sum(values->function, instruction, before, &sum))
        after[instruction->effect.destination] = sum;
    /* Pushes and pops keep the frame in view. */
    Register stack = machine_facts(values->function->machine)->stack_pointer;
    if (stack != NO_REGISTER && instruction->flow == FLOW_CALL) {
        after[stack] = before[stack];
    } else if (stack != NO_REGISTER && memory->base == stack && memory->step) {
        after[stack] = before[stack];
        (void)__builtin_add_overflow(before[stack].offset, memory->step, &after[stack].offset);
    }
}

/* Breadth first from the entry, and then from whatever that does not reach. */
static Visit *spanning_tree(const Function *function)
{
    Visit *visits = g_new(Visit, function->count);
    g_autofree bool *is_seen = g_new0(bool, function->count);
    for (uint32_t root = 0, count = 0, next = 0; root < function->count; root++) {
        if (!is_seen[root])
            visits[count++] = (Visit){root, NO_PARENT};
        is_seen[root] = true;
        for (; next < count; next++) {
            Indexes after = function_successors(function, visits[next].at);
            for (uint32_t i = 0; i < after.count; i++) {
                if (!is_seen[indexes_at(after, i)])
                    visits[count++] = (Visit){indexes_at(after, i), visits[next].at};
                is_seen[indexes_at(after, i)] = true;
            }
        }
    }
    return visits;
}

static void spread(Values *values, const Visit *visits, const uint64_t *merged)
{
    for (const Visit *visit = visits; visit < visits + values->function->count; visit++) {
        SymbolicValue *state = state_before(values, visit->at);
        if (visit->parent != NO_PARENT)
            run(values, visit->parent, state);
        refresh(values, state, visit->parent == NO_PARENT ? UINT64_MAX : merged[visit->at],
                visit->at, false);
    }
}

static bool find_disagreements(const Values *values, uint64_t *merged)
{
    bool found = false;
    for (uint32_t at = 0; at < values->function->count; at++) {
        Indexes before = function_predecessors(values->function, at);
        for (uint32_t i = 0; before.count > 1 && i < before.count; i++) {
            State state;
            run(values, indexes_at(before, i), state);
            for (Register reg = 0; reg < (Register)values->registers; reg++) {
                SymbolicValue mine = state_before(values, at)[reg], other = state[reg];
                if (merged[at] & register_bit(reg) || memcmp(&mine, &other, sizeof mine) == 0)
                    continue;
                merged[at] |= register_bit(reg);
                found = true;
            }
        }
    }
    return found;
}

/* NULL if they do not settle. Else the values are left as they follow from those. */
static uint64_t *find_merges(Values *values, const Visit *visits)
{
    g_autofree uint64_t *merged = g_new0(uint64_t, values->function->count);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        spread(values, visits, merged);
        if (!find_disagreements(values, merged))
            return g_steal_pointer(&merged);
    }
    return NULL;
}

Values *values_new(const Function *function)
{
    Values *values = g_new(Values, 1);
    bool has_special = function->machine == MACHINE_PPC64; /* the link and count registers */
    *values = (Values){function, has_special ? MOST_REGISTERS
                                             : machine_facts(function->machine)->register_count};
    if (function->count > MOST_INSTRUCTIONS)
        return values;
    values->before = g_new(SymbolicValue, function->count * values->registers);
    g_autofree Visit *visits = spanning_tree(function);
    uint64_t **merged = function_merges(function);
    if (*merged)
        spread(values, visits, *merged);
    else if (!(*merged = find_merges(values, visits)))
        g_clear_pointer(&values->before, g_free);
    return values;
}

void values_free(Values *values)
{
    g_free(values->before);
    g_free(values);
}

SymbolicValue values_before(const Values *values, uint32_t at, Register reg)
{
    return values->before ? state_before(values, at)[reg] : (SymbolicValue){ORIGIN_UNKNOWN};
}

SymbolicAddress values_address(const Values *values, uint32_t at)
{
    const Instruction *instruction = function_instruction(values->function, at);
    const MemoryOperand *memory = &instruction->memory;
    if (!values->before || !instruction_accesses_memory(instruction) || !memory->is_plain)
        return (SymbolicAddress){ORIGIN_UNKNOWN};
    SymbolicValue base = value_in(state_before(values, at), memory->base, instruction);
    SymbolicValue index = memory->index == NO_REGISTER ? (SymbolicValue){ORIGIN_ZERO}
                                                       : state_before(values, at)[memory->index];
    uint64_t offset = (uint64_t)memory->displacement +
                      (uint64_t)(base.offset + (int64_t)index.offset * memory->scale);
    if (base.origin == ORIGIN_ZERO && memory->scale == 1)
        return (SymbolicAddress){index.origin, ORIGIN_ZERO, 0, (int64_t)offset};
    return (SymbolicAddress){base.origin, index.origin,
                             index.origin == ORIGIN_ZERO ? 0 : memory->scale, (int64_t)offset};
}

bool values_is_argument(const Values *values, SymbolicAddress address)
{
    const MachineFacts *facts = machine_facts(values->function->machine);
    for (uint8_t i = 0; !address.scale && i < facts->argument_count; i++)
        if (address.base == fresh(0, facts->arguments[i], false).origin)
            return true;
    return false;
}

const Instruction *values_writer(const Values *values, uint32_t origin)
{
    uint32_t place = (origin - FIRST_ORIGIN) / MOST_REGISTERS;
    return origin >= FIRST_ORIGIN && place % 2 ? function_instruction(values->function, place / 2)
                                               : NULL;
}

SymbolicAddress values_first_argument(const Values *values, uint32_t at)
{
    const MachineFacts *facts = machine_facts(values->function->machine);
    if (!facts->argument_count)
        return (SymbolicAddress){ORIGIN_UNKNOWN};
    SymbolicValue value = values_before(values, at, facts->arguments[0]);
    return (SymbolicAddress){value.origin, ORIGIN_ZERO, 0, value.offset};
}

bool values_is_first_argument(const Values *values, SymbolicAddress address)
{
    const MachineFacts *facts = machine_facts(values->function->machine);
    return facts->argument_count && !address.scale &&
           address.base == fresh(0, facts->arguments[0], false).origin;
}

bool values_is_local(const Values *values, SymbolicAddress address)
{
    Register stack = machine_facts(values->function->machine)->stack_pointer;
    return stack != NO_REGISTER && address.base == fresh(0, stack, false).origin;
}

static Register holder(const Values *values, const SymbolicValue *state, uint32_t origin)
{
    for (Register reg = 0; reg < machine_facts(values->function->machine)->register_count; reg++)
        if (state[reg].origin == origin)
            return reg;
    return NO_REGISTER;
}

AddressSum values_express(const Values *values, SymbolicAddress address, uint32_t at, bool is_after)
{
    if (!address.base)
        return (AddressSum){0};
    State after;
    if (is_after)
        run(values, at, after);
    const SymbolicValue *state = is_after ? after : state_before(values, at);
    uint64_t displacement = (uint64_t)address.offset;
    AddressSum sum = {
        0, NO_REGISTER, NO_REGISTER, (uint8_t)address.scale, address.base == ORIGIN_IMAGE, true};
    if (address.base >= FIRST_ORIGIN) {
        if ((sum.base = holder(values, state, address.base)) == NO_REGISTER)
            return (AddressSum){0};
        displacement -= (uint64_t)state[sum.base].offset;
    }
    if (address.scale) {
        if ((sum.index = holder(values, state, address.index)) == NO_REGISTER)
            return (AddressSum){0};
        displacement -= (uint64_t)state[sum.index].offset * address.scale;
    }
    sum.displacement = (int64_t)displacement;
    return sum;
}
