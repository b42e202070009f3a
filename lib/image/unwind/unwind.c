#include "image/unwind/unwind.h"

#include "image/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MOST_OPERATIONS = 16 };

/* AArch64 may sign a return address in the bits above these. */
#define AARCH64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Where a register was saved: mostly at an offset from the CFA, else as an expression says. */
typedef struct {
    unsigned number;
    int64_t offset;
    Dwarf_Op *operations; /* or NULL */
    size_t count;
} Recipe;

struct FrameRule {
    bool is_valid;
    bool is_outermost;
    bool is_signal;
    unsigned return_register;
    Recipe base;
    unsigned saved_count;
    Recipe saved[];
};

static Recipe expression_recipe(unsigned number, const Dwarf_Op *operations, size_t count)
{
    return (Recipe){number, 0, g_memdup2(operations, count * sizeof *operations), count};
}

static Recipe saved_recipe(unsigned number, const Dwarf_Op *operations, size_t count)
{
    if (operations[0].atom == DW_OP_call_frame_cfa && count == 1)
        return (Recipe){number};
    if (operations[0].atom == DW_OP_call_frame_cfa && count == 2 &&
        operations[1].atom == DW_OP_plus_uconst)
        return (Recipe){number, (int64_t)operations[1].number};
    return expression_recipe(number, operations, count);
}

/* Registers without a rule keep their values; only a return address can be undefined on purpose. */
static void add_saved(FrameRule *rule, Dwarf_Frame *frame, unsigned number)
{
    Dwarf_Op room[3], *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0)
        return;
    if (count > 0)
        rule->saved[rule->saved_count++] = saved_recipe(number, operations, count);
    else if (number == rule->return_register)
        rule->is_outermost = operations != NULL;
}

static int stack_pointer_of(Machine machine)
{
    return machine == MACHINE_X86_64    ? 7
           : machine == MACHINE_I386    ? 4
           : machine == MACHINE_AARCH64 ? 31
                                        : -1;
}

static void read_frame(FrameRule *rule, Dwarf_Frame *frame, Machine machine)
{
    Dwarf_Op *base;
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &base, &count) != 0 || !count)
        return;
    rule->is_valid = true;
    rule->return_register = (unsigned)return_register;
    rule->base = count == 1 && base->atom == DW_OP_bregx
                     ? (Recipe){(unsigned)base->number, (int64_t)base->number2}
                     : expression_recipe(0, base, count);
    /* The return address has the highest number of interest, and the stack pointer is the base. */
    for (int number = 0; number <= return_register; number++)
        if (number != stack_pointer_of(machine))
            add_saved(rule, frame, (unsigned)number);
}

FrameRule *frame_rule_new(Image *image, uint64_t address)
{
    FrameRule *rule = g_malloc0(sizeof *rule + REGISTER_COUNT * sizeof(Recipe));
    Dwarf_Frame *frame = image ? image_cfi_frame(image, address) : NULL;
    if (frame)
        read_frame(rule, frame, image_machine(image));
    free(frame);
    return g_realloc(rule, sizeof *rule + rule->saved_count * sizeof(Recipe));
}

void frame_rule_free(FrameRule *rule)
{
    if (!rule)
        return;
    for (unsigned i = 0; i < rule->saved_count; i++)
        g_free(rule->saved[i].operations);
    g_free(rule->base.operations);
    g_free(rule);
}

bool unwind_begin(Unwinding *unwinding, Cursor stack)
{
    int stack_pointer = stack_pointer_of(unwinding->registers.machine);
    unwinding->stack = stack;
    unwinding->stack_pointer = (unsigned)stack_pointer;
    return stack_pointer >= 0 && unwinding->registers.pc &&
           registers_get(&unwinding->registers, (unsigned)stack_pointer, &unwinding->stack_address);
}

static bool load(Unwinding *unwinding, uint64_t address, uint64_t *value)
{
    Cursor word = cursor_ahead(unwinding->stack, address - unwinding->stack_address);
    *value = unwinding->registers.machine == MACHINE_I386 ? cursor_u32(&word) : cursor_u64(&word);
    unwinding->ran_off_the_copy |= word.failed && address >= unwinding->stack_address;
    return !word.failed;
}

/* The operations that take no operand from the expression's stack. */
static bool produce(const Unwinding *unwinding, const Dwarf_Op *operation, uint64_t base,
                    uint64_t *value)
{
    const Registers *registers = &unwinding->registers;
    unsigned atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        /* x86 has a number for the pc, which the rule for a PLT uses. */
        unsigned number = atom - DW_OP_breg0, pc = registers->machine == MACHINE_X86_64 ? 16 : 8;
        *value = registers->pc;
        bool known = (number == pc && registers->machine != MACHINE_AARCH64) ||
                     registers_get(registers, number, value);
        *value += operation->number;
        return known;
    }
    if (atom == DW_OP_regx)
        return registers_get(registers, operation->number, value);
    bool is_literal = atom >= DW_OP_lit0 && atom <= DW_OP_lit31;
    *value = is_literal                     ? atom - DW_OP_lit0
             : atom == DW_OP_call_frame_cfa ? base
                                            : operation->number;
    return is_literal || atom == DW_OP_call_frame_cfa ||
           (atom >= DW_OP_const1u && atom <= DW_OP_consts);
}

static bool combine(unsigned atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* Enough of DWARF for what compilers and libraries emit: PLTs, realigned stacks, signal frames. */
static bool evaluate(Unwinding *unwinding, const Recipe *recipe, uint64_t base, uint64_t *result)
{
    uint64_t stack[MOST_OPERATIONS];
    size_t depth = 0;
    if (recipe->count > MOST_OPERATIONS)
        return false;
    for (const Dwarf_Op *step = recipe->operations; step < recipe->operations + recipe->count;
         step++) {
        if (produce(unwinding, step, base, &stack[depth]))
            depth++;
        else if (depth > 1 && combine(step->atom, &stack[depth - 2], stack[depth - 1]))
            depth--;
        else if (depth > 0 && step->atom == DW_OP_plus_uconst)
            stack[depth - 1] += step->number;
        else if (depth == 0 || (step->atom != DW_OP_stack_value &&
                                (step->atom != DW_OP_deref ||
                                 !load(unwinding, stack[depth - 1], &stack[depth - 1]))))
            return false;
    }
    *result = depth ? stack[depth - 1] : 0;
    return depth > 0;
}

static bool find_base(Unwinding *unwinding, const Recipe *recipe, uint64_t *base)
{
    if (recipe->operations)
        return evaluate(unwinding, recipe, 0, base);
    if (!registers_get(&unwinding->registers, recipe->number, base))
        return false;
    *base += (uint64_t)recipe->offset;
    return true;
}

static bool restore(Unwinding *unwinding, const Recipe *recipe, uint64_t base, uint64_t *value)
{
    uint64_t address = base + (uint64_t)recipe->offset;
    if (recipe->operations) {
        unsigned last = recipe->operations[recipe->count - 1].atom;
        if (last == DW_OP_stack_value || last == DW_OP_regx)
            return evaluate(unwinding, recipe, base, value);
        if (!evaluate(unwinding, recipe, base, &address))
            return false;
    }
    /* In an epilogue the rule may name a slot that was popped: the register has its value back. */
    if (address < unwinding->stack_address)
        return registers_get(&unwinding->registers, recipe->number, value);
    return load(unwinding, address, value);
}

static void restore_all(Unwinding *unwinding, const FrameRule *rule, uint64_t base)
{
    uint64_t values[REGISTER_COUNT];
    uint32_t restored = 0;
    for (unsigned i = 0; i < rule->saved_count; i++)
        restored |= (uint32_t)restore(unwinding, &rule->saved[i], base, &values[i]) << i;
    for (unsigned i = 0; i < rule->saved_count; i++) {
        unwinding->registers.known &= ~(UINT32_C(1) << rule->saved[i].number);
        if (restored >> i & 1)
            registers_set(&unwinding->registers, rule->saved[i].number, values[i]);
    }
}

static UnwindStep why_stuck(const Unwinding *unwinding)
{
    return unwinding->ran_off_the_copy ? UNWIND_COPY_ENDS : UNWIND_FAILED;
}

UnwindStep unwind_step(Unwinding *unwinding, const FrameRule *rule)
{
    Registers *registers = &unwinding->registers;
    if (!rule->is_valid || rule->is_outermost)
        return rule->is_valid ? UNWIND_OUTERMOST : UNWIND_FAILED;
    unwinding->ran_off_the_copy = false;
    uint64_t base, pc, top = registers->values[unwinding->stack_pointer];
    if (!find_base(unwinding, &rule->base, &base))
        return why_stuck(unwinding);
    restore_all(unwinding, rule, base);
    if (!registers_get(registers, rule->return_register, &pc))
        return why_stuck(unwinding);
    if (registers->machine == MACHINE_AARCH64)
        pc &= AARCH64_ADDRESS_MASK;
    if (pc == 0)
        return UNWIND_OUTERMOST;
    if (!rule->is_signal && (base < top || (base == top && pc == registers->pc)))
        return UNWIND_FAILED;
    registers->pc = pc;
    registers_set(registers, unwinding->stack_pointer, base);
    return rule->is_signal ? UNWIND_INTERRUPTED : UNWIND_CALLED;
}
