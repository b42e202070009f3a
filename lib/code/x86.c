/* What x86-64 and i386 instructions do. Operands are in Intel's order: the destination first. */
#include "code/x86.h"

#include <string.h>

enum {
    AX = 1 << X86_AX,
    CX = 1 << X86_CX,
    DX = 1 << X86_DX,
    BX = 1 << X86_BX,
    SP = 1 << X86_SP,
    BP = 1 << X86_BP,
    SI = 1 << X86_SI,
    DI = 1 << X86_DI,
    R11 = 1 << X86_R11,
};

typedef enum { READ = 1, WRITE = 2 } Use;

static uint64_t register_mask(const Statement *statement, unsigned numbers)
{
    uint64_t mask = 0;
    for (; numbers; numbers &= numbers - 1)
        mask |= register_bit(x86_register(statement->machine, __builtin_ctz(numbers)));
    return mask;
}

static uint8_t letter_size(char letter)
{
    return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'l' ? 4 : letter == 'q' ? 8 : 0;
}

/* Unless the mnemonic says, an access is as wide as the general register beside it. */
static uint8_t access_size(const Statement *statement, const Operand *operand)
{
    if (operand->width)
        return operand->width;
    if (statement->mnemonic->size)
        return statement->mnemonic->size;
    if (statement->suffix)
        return letter_size(statement->suffix);
    for (unsigned i = 0; statement->mnemonic->names && i < statement->count; i++)
        if (statement->operands[i].type == OPERAND_REGISTER)
            return statement->operands[i].width;
    return 0;
}

static void use(const Statement *statement, unsigned index, Use how, Instruction *instruction)
{
    const Operand *operand = &statement->operands[index];
    if (operand->type == OPERAND_MEMORY) {
        instruction->memory = operand->memory;
        instruction->memory.size = access_size(statement, operand);
        instruction->memory.reads = how & READ;
        instruction->memory.writes = how & WRITE;
        return;
    }
    /* Writing one or two bytes of a register keeps the rest. */
    if (how & READ || operand->width < 4)
        instruction->reads |= register_bit(operand->reg);
    if (how & WRITE)
        instruction->writes |= register_bit(operand->reg);
}

static void use_all(const Statement *statement, Use first, Instruction *instruction)
{
    for (unsigned i = 0; i < statement->count; i++)
        use(statement, i, i ? READ : first, instruction);
}

static void reads(const Statement *statement, Instruction *instruction)
{
    use_all(statement, READ, instruction);
}

static void defines(const Statement *statement, Instruction *instruction)
{
    use_all(statement, WRITE, instruction);
}

static void updates(const Statement *statement, Instruction *instruction)
{
    use_all(statement, READ | WRITE, instruction);
}

/* Vector and x87 instructions: a lone operand is a source. */
static void usual(const Statement *statement, Instruction *instruction)
{
    use_all(statement, statement->count > 1 ? WRITE : READ, instruction);
}

static int64_t signed_number(const Statement *statement, unsigned index)
{
    return sign_extend(statement->operands[index].number, 8 * statement->operands[0].width);
}

static void move(const Statement *statement, Instruction *instruction)
{
    const Operand *to = &statement->operands[0], *from = &statement->operands[1];
    defines(statement, instruction);
    if (!instruction->memory.size && instruction_accesses_memory(instruction))
        instruction->memory.size = MAX(to->width, from->width);

    if (to->type == OPERAND_MEMORY) {
        instruction->effect = effect_on(EFFECT_STORE, NO_REGISTER, instruction->memory.size);
        instruction->effect.source = from->reg;
    } else if (from->type == OPERAND_MEMORY) {
        set_effect(statement, instruction, EFFECT_LOAD, NO_REGISTER, NO_REGISTER, 0, 0);
    } else if (from->type != OPERAND_OTHER) {
        set_effect(statement, instruction, EFFECT_SUM, from->reg, NO_REGISTER, 0,
                   to->width == 4 ? (uint32_t)from->number : from->number);
    }
}

/* AT&T's names give the source's size in their fifth letter, as in movzbl. */
static void extend(const Statement *statement, Instruction *instruction)
{
    const Operand *from = &statement->operands[1];
    uint8_t size = from->width ? from->width : letter_size(statement->name[4]);
    move(statement, instruction);
    instruction->memory.size = from->type == OPERAND_MEMORY ? size : 0;
    instruction->effect.width = size;
    instruction->effect.is_signed = statement->mnemonic->is_signed;
    if (from->type == OPERAND_REGISTER && g_str_has_suffix(from->text, "h"))
        instruction->effect = effect_on(EFFECT_OTHER, NO_REGISTER, 0);
}

static void extend_accumulator(const Statement *statement, Instruction *instruction)
{
    Register accumulator = x86_register(statement->machine, X86_AX);
    instruction->effect = effect_on(EFFECT_SUM, accumulator, statement->mnemonic->size);
    instruction->effect.source = accumulator;
    instruction->effect.is_signed = true;
}

static void load_address(const Statement *statement, Instruction *instruction)
{
    const Operand *to = &statement->operands[0], *from = &statement->operands[1];
    const MemoryOperand *sum = &from->memory;
    use(statement, 0, WRITE, instruction);
    if (from->type != OPERAND_MEMORY)
        return;
    instruction->reads |= register_bit(sum->base) | register_bit(sum->index);
    if (sum->is_plain)
        set_effect(statement, instruction, EFFECT_SUM, sum->base, sum->index, sum->scale,
                   sum->displacement);
    if (instruction_is_copy(instruction) && sum->base == to->reg &&
        to->width == machine_facts(statement->machine)->pointer_size)
        instruction->traits |= TRAIT_PADDING;
}

static bool has_one_register_twice(const Statement *statement)
{
    const Operand *operands = statement->operands;
    return is_whole_register(&operands[0]) && operands[0].reg == operands[1].reg;
}

/* The first operand becomes the mnemonic's operation of itself and the second, or else of one. */
static void combine(const Statement *statement, Instruction *instruction)
{
    Operand right = statement->count > 1
                        ? statement->operands[1]
                        : (Operand){OPERAND_NUMBER, .reg = NO_REGISTER, .number = 1};
    right.number = sign_extend(right.number, 8 * statement->operands[0].width);
    updates(statement, instruction);
    set_combination(statement, instruction, statement->mnemonic->operation, &statement->operands[0],
                    &right);
}

/* shlx, shrx and sarx */
static void combine_others(const Statement *statement, Instruction *instruction)
{
    defines(statement, instruction);
    set_combination(statement, instruction, statement->mnemonic->operation, &statement->operands[1],
                    &statement->operands[2]);
}

static void exclusive_or(const Statement *statement, Instruction *instruction)
{
    combine(statement, instruction);
    if (has_one_register_twice(statement)) {
        instruction->reads = 0;
        set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, NO_REGISTER, 0, 0);
    }
}

/* add, sub, inc and dec */
static void add(const Statement *statement, Instruction *instruction)
{
    const Operand *to = &statement->operands[0], *from = &statement->operands[1];
    int sign = statement->mnemonic->is_signed ? -1 : 1;
    uint64_t amount = statement->count == 1 ? 1 : signed_number(statement, 1);
    if (sign < 0 && has_one_register_twice(statement)) {
        exclusive_or(statement, instruction);
        return;
    }
    updates(statement, instruction);
    if (from->type != OPERAND_MEMORY)
        set_effect(statement, instruction, EFFECT_SUM, to->reg, from->reg, sign,
                   (int64_t)(sign < 0 ? -amount : amount));
    else if (sign > 0)
        set_effect(statement, instruction, EFFECT_ADD_LOADED, to->reg, NO_REGISTER, 0, 0);
}

static void mask(const Statement *statement, Instruction *instruction)
{
    combine(statement, instruction);
    if (statement->operands[1].type == OPERAND_NUMBER)
        set_effect(statement, instruction, EFFECT_MASK, statement->operands[0].reg, NO_REGISTER, 0,
                   signed_number(statement, 1));
}

/* The count in cl says nothing of the size of what is shifted. */
static void shift(const Statement *statement, Instruction *instruction)
{
    (statement->mnemonic->operation ? combine : updates)(statement, instruction);
    if (!statement->suffix && !statement->operands[0].width)
        instruction->memory.size = 0;
}

static void shift_left(const Statement *statement, Instruction *instruction)
{
    const Operand *by = &statement->operands[1];
    shift(statement, instruction);
    if (by->type != OPERAND_REGISTER && (uint64_t)by->number < 31)
        set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, statement->operands[0].reg,
                   1 << (statement->count == 1 ? 1 : by->number), 0);
}

/* mul and div work on ax and, unless their operand is a byte, on dx. */
static void widening(const Statement *statement, Instruction *instruction)
{
    reads(statement, instruction);
    bool is_byte = access_size(statement, &statement->operands[0]) == 1;
    uint64_t both = register_mask(statement, is_byte ? AX : AX | DX);
    instruction->reads |= instruction->kind == KIND_DIVIDE ? both : register_mask(statement, AX);
    instruction->writes |= both;
    /* Compilers clear dx before they divide. Of the two results, that in dx makes an index. */
    if (statement->mnemonic->operation && is_whole_register(&statement->operands[0]))
        instruction->effect = (Effect){.kind = EFFECT_COMBINE,
                                       .operation = statement->mnemonic->operation,
                                       .destination = x86_register(statement->machine, X86_DX),
                                       .source = x86_register(statement->machine, X86_AX),
                                       .other = statement->operands[0].reg,
                                       .width = statement->operands[0].width};
}

static void multiply(const Statement *statement, Instruction *instruction)
{
    const Operand *from = &statement->operands[1];
    (statement->count == 1   ? widening
     : statement->count == 2 ? updates
                             : defines)(statement, instruction);
    if (statement->count == 2)
        set_combination(statement, instruction, OPERATOR_MULTIPLY, &statement->operands[0], from);
    if (statement->count == 3 && from->reg != NO_REGISTER)
        set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, from->reg,
                   signed_number(statement, 2), 0);
}

static void defines_two(const Statement *statement, Instruction *instruction)
{
    use(statement, 0, WRITE, instruction);
    use(statement, 1, WRITE, instruction);
    use(statement, 2, READ, instruction);
}

static void choose(const Statement *statement, Instruction *instruction)
{
    updates(statement, instruction);
    if (statement->operands[1].reg != NO_REGISTER)
        set_effect(statement, instruction, EFFECT_SELECT, statement->operands[0].reg,
                   statement->operands[1].reg, 0, 0);
}

/* Intel's cores do not fuse a comparison of memory with an immediate, or one relative to rip. */
static void test(const Statement *statement, Instruction *instruction)
{
    reads(statement, instruction);
    bool has_number = statement->operands[1].type == OPERAND_NUMBER;
    if (!(instruction->memory.reads && has_number) && !(instruction->traits & TRAIT_PC_RELATIVE))
        instruction->traits |= TRAIT_FUSES;
}

static void compare(const Statement *statement, Instruction *instruction)
{
    const Operand *first = &statement->operands[0];
    test(statement, instruction);
    if (statement->operands[1].type != OPERAND_NUMBER)
        return;
    uint8_t width = access_size(statement, first);
    instruction->effect = effect_on(EFFECT_COMPARE, NO_REGISTER, width);
    instruction->effect.source = first->reg;
    instruction->effect.constant = sign_extend(statement->operands[1].number, 8 * width);
}

static void updates_both(const Statement *statement, Instruction *instruction)
{
    use(statement, 0, READ | WRITE, instruction);
    use(statement, 1, READ | WRITE, instruction);
}

static void exchange(const Statement *statement, Instruction *instruction)
{
    const Operand *first = &statement->operands[0], *second = &statement->operands[1];
    if (first->type == OPERAND_REGISTER && strcmp(first->text, second->text) == 0) {
        instruction->traits |= TRAIT_PADDING;
        return;
    }
    updates_both(statement, instruction);
    if (instruction->memory.writes) {
        instruction->kind = KIND_ATOMIC;
        first = second = first->type == OPERAND_MEMORY ? second : first;
    }
    if (is_whole_register(first) && is_whole_register(second)) {
        instruction->effect =
            effect_on(EFFECT_EXCHANGE, MIN(first->reg, second->reg), first->width);
        instruction->effect.source = MAX(first->reg, second->reg);
    }
}

/* push and pop. With an operand in memory, that is the access that counts. */
static void use_stack(const Statement *statement, Instruction *instruction, bool pushes)
{
    const MachineFacts *facts = machine_facts(statement->machine);
    int step = pushes ? -facts->pointer_size : facts->pointer_size;
    Register reg = statement->operands[0].reg;
    use_all(statement, pushes ? READ : WRITE, instruction);
    if (instruction_accesses_memory(instruction)) {
        instruction->effect = effect_on(EFFECT_SUM, facts->stack_pointer, facts->pointer_size);
        instruction->effect.source = facts->stack_pointer;
        instruction->effect.constant = step;
    } else {
        instruction->memory = memory_at(facts->stack_pointer, MIN(step, 0));
        instruction->memory.step = step;
        instruction->memory.reads = !pushes;
        instruction->memory.writes = pushes;
        instruction->effect = effect_on(pushes ? EFFECT_STORE : EFFECT_LOAD,
                                        pushes ? NO_REGISTER : reg, facts->pointer_size);
        instruction->effect.source = pushes ? reg : NO_REGISTER;
    }
    instruction->memory.size = facts->pointer_size;
}

static void push(const Statement *statement, Instruction *instruction)
{
    use_stack(statement, instruction, true);
}

static void pop(const Statement *statement, Instruction *instruction)
{
    use_stack(statement, instruction, false);
}

static void go(const Statement *statement, Instruction *instruction)
{
    const Operand *to = &statement->operands[0];
    if (to->type != OPERAND_REGISTER && to->type != OPERAND_MEMORY) {
        form_direct(statement, instruction);
        return;
    }
    uint8_t size = machine_facts(statement->machine)->pointer_size;
    reads(statement, instruction);
    instruction->memory.size = instruction->memory.reads ? size : 0;
    instruction->traits |= TRAIT_INDIRECT;
    instruction->effect = effect_on(EFFECT_GO, NO_REGISTER, size);
    instruction->effect.source = to->reg;
}

/* The access that is described is the load, if there is one. */
static void string(const Statement *statement, Instruction *instruction)
{
    const Mnemonic *mnemonic = statement->mnemonic;
    bool stores = *statement->name == 'm' || g_str_has_prefix(statement->name, "stos");
    bool from_source = mnemonic->reads & SI;
    MemoryOperand *memory = &instruction->memory;
    *memory = memory_at(x86_register(statement->machine, from_source ? X86_SI : X86_DI), 0);
    memory->reads = from_source || !stores;
    memory->writes = !memory->reads;
    if (statement->prefixes & PREFIX_REPEAT) {
        instruction->kind = KIND_STRING;
        instruction->reads |= register_mask(statement, CX);
        instruction->writes |= register_mask(statement, CX);
    }
}

/* One row for each group of mnemonics. A name may also end in b, w, l or q, for its size. */
static const Mnemonic mnemonics[] = {
    {"mov movabs movnti movdiri movdq[au] vmovdq[au]* mov[au]p[sd] vmov[au]p[sd] movntdq* "
     "vmovntdq* "
     "movntp[sd] vmovntp[sd] lddqu vlddqu",
     move},
    {"movd vmovd movss vmovss", move, .size = 4},
    {"movq vmovq movsd vmovsd mov[lh]p[sd] vmov[lh]p[sd]", move, .size = 8},
    {"movzx movz[bw] movz[bw][wlq]", extend},
    {"movsx movsxd movs[bwl][wlq]", extend, .is_signed = true},
    {"cltq cdqe", extend_accumulator, .size = 4, .reads = AX, .writes = AX},
    {"cwtl cwde", extend_accumulator, .size = 2, .reads = AX, .writes = AX},
    {"cbtw cbw lahf", form_nothing, .reads = AX, .writes = AX},
    {"cltd cdq cqto cqo cwtd cwd", form_nothing, .reads = AX, .writes = DX},
    {"lea", load_address},
    {"add inc", add},
    {"sub dec", add, .is_signed = true},
    {"and", mask, .operation = OPERATOR_AND},
    {"xor", exclusive_or, .operation = OPERATOR_XOR},
    {"or", combine, .operation = OPERATOR_OR},
    {"adc sbb neg not bt[src] bswap sh[lr]d adcx adox bs[fr]", updates},
    {"shl sal", shift_left, .operation = OPERATOR_SHIFT_LEFT},
    {"shr", shift, .operation = OPERATOR_SHIFT_RIGHT},
    {"sar", shift, .operation = OPERATOR_SHIFT_RIGHT, .is_signed = true},
    {"rol", shift, .operation = OPERATOR_ROTATE_LEFT},
    {"ror rc[lr] crc32", shift},
    {"shlx", combine_others, .operation = OPERATOR_SHIFT_LEFT},
    {"shrx", combine_others, .operation = OPERATOR_SHIFT_RIGHT},
    {"sarx", combine_others, .operation = OPERATOR_SHIFT_RIGHT, .is_signed = true},
    {"imul", multiply},
    {"mul", widening, .operation = OPERATOR_MULTIPLY_HIGH},
    {"mulx", defines_two, .reads = DX},
    {"div", widening, KIND_DIVIDE, .operation = OPERATOR_REMAINDER},
    {"idiv", widening, KIND_DIVIDE},
    {"div[sp][sd] vdiv[sp][sdh] sqrt[sp][sd] vsqrt[sp][sdh] fdiv* fidiv* fsqrt fprem*", usual,
     KIND_DIVIDE},
    {"cmov*", choose},
    {"set*", defines, .size = 1},
    {"movbe popcnt [lt]zcnt andn bextr bls[ir] blsmsk bzhi pdep pext rorx rdrand rdseed "
     "rdpid rdssp? rd[fg]sbase",
     defines},
    {"fst* fnst* fist* fbstp fsave fnsave fxsave* xsave* stmxcsr vstmxcsr s[gil]dt vector.store",
     defines},
    {"cmp", compare, .traits = TRAIT_COMPARE},
    {"test", test, .traits = TRAIT_COMPARE},
    {"bt *comis[sd] ptest vptest kortest? ktest?", reads, .traits = TRAIT_COMPARE},
    {"pcmp?stri vpcmp?stri", reads, .writes = CX},
    {"xchg", exchange},
    {"xadd", updates_both},
    {"cmpxchg", updates, .traits = TRAIT_COMPARE_AND_SWAP, .reads = AX, .writes = AX},
    {"cmpxchg8b", updates, .traits = TRAIT_COMPARE_AND_SWAP, .size = 8, .reads = AX | BX | CX | DX,
     .writes = AX | DX},
    {"cmpxchg16b", updates, .traits = TRAIT_COMPARE_AND_SWAP, .size = 16,
     .reads = AX | BX | CX | DX, .writes = AX | DX},
    {"push pushf pushfd", push, .reads = SP, .writes = SP},
    {"pop popf popfd", pop, .reads = SP, .writes = SP},
    {"leave enter", form_nothing, .reads = BP, .writes = SP | BP},
    {"movs", string, .reads = SI | DI, .writes = SI | DI},
    {"cmps", string, .reads = SI | DI, .writes = SI | DI},
    {"stos stosd scas scasd", string, .reads = AX | DI, .writes = DI},
    {"lods lodsd", string, .reads = SI, .writes = AX | SI},
    {"jmp ljmp", go, .flow = FLOW_JUMP},
    {"call lcall", go, .flow = FLOW_CALL},
    {"j[er]cxz jcxz", form_direct, .flow = FLOW_BRANCH, .reads = CX},
    {"j[!m]*", form_direct, .flow = FLOW_BRANCH},
    {"loop*", form_direct, .flow = FLOW_BRANCH, .reads = CX, .writes = CX},
    {"xbegin", form_direct, .flow = FLOW_BRANCH, .writes = AX},
    {"ret lret retf iret iretd sysret sysexit", form_nothing, .flow = FLOW_RETURN},
    {"ud[012] ud2[ab]", form_nothing, .flow = FLOW_STOP},
    {"int3", form_nothing, .flow = FLOW_STOP, .traits = TRAIT_PADDING},
    {"nop", form_nothing, .traits = TRAIT_PADDING},
    {"syscall", form_nothing, .traits = TRAIT_SYSCALL, .reads = AX, .writes = AX | CX | R11},
    {"int sysenter", form_nothing, .traits = TRAIT_SYSCALL, .reads = AX, .writes = AX},
    {"mfence sfence serialize", form_nothing, KIND_FENCE, .traits = TRAIT_DRAINS_STORES},
    {"lfence", form_nothing, KIND_FENCE},
    {"pause", form_nothing, KIND_PAUSE},
    {"tpause umwait", form_reads, KIND_PAUSE, .reads = AX | DX},
    {"mwait mwaitx", form_nothing, KIND_PAUSE, .reads = AX | CX},
    {"prefetch*", reads, .traits = TRAIT_PREFETCH, .size = 1},
    {"cpuid", form_nothing, .reads = AX | CX, .writes = AX | BX | CX | DX},
    {"rdtsc", form_nothing, .writes = AX | DX},
    {"rdtscp", form_nothing, .writes = AX | CX | DX},
    {"rdmsr rdpmc rdpkru xgetbv", form_nothing, .reads = CX, .writes = AX | DX},
    {"in", form_defines, .reads = DX},
    {"out", form_reads, .reads = DX},
    {"xlat", form_nothing, .reads = AX | BX, .writes = AX},
    {"popa popad", form_unknown},
    {NULL, usual},
};

static void read_operands(Statement *statement, Instruction *instruction)
{
    x86_read_operands(statement, instruction);

    /* In Intel syntax two string instructions have the names of two for doubles. */
    bool has_vector = statement->operands[0].width == 16 || statement->operands[1].width == 16;
    if (!has_vector &&
        (strcmp(statement->name, "movsd") == 0 || strcmp(statement->name, "cmpsd") == 0)) {
        statement->mnemonic = mnemonics;
        while (statement->mnemonic->form != string)
            statement->mnemonic++;
    }
}

/* Adding nothing to the top of the stack, with a lock, is the usual full barrier. */
static bool is_locked_fence(const Statement *statement, const Instruction *instruction)
{
    const Operand *amount = &statement->operands[1];
    return instruction->memory.base == machine_facts(statement->machine)->stack_pointer &&
           amount->type == OPERAND_NUMBER && amount->number == 0 &&
           (g_str_has_prefix(statement->name, "add") || g_str_has_prefix(statement->name, "or"));
}

static void finish(const Statement *statement, Instruction *instruction)
{
    instruction->reads |= register_mask(statement, statement->mnemonic->reads);
    instruction->writes |= register_mask(statement, statement->mnemonic->writes);
    if (statement->prefixes & PREFIX_LOCK && instruction->memory.writes) {
        bool is_fence = is_locked_fence(statement, instruction);
        instruction->kind = is_fence ? KIND_FENCE : KIND_ATOMIC;
        instruction->traits |= is_fence ? TRAIT_DRAINS_STORES : 0;
    }
    if (statement->prefixes & PREFIX_REPEAT && strcmp(statement->name, "nop") == 0) {
        instruction->kind = KIND_PAUSE;
        instruction->traits = 0;
    }
}

const Architecture x86_architecture = {mnemonics, "bwlq", read_operands, finish};
