/* What 64-bit POWER instructions do, in either byte order. */
#include "code/statement.h"

#include <string.h>

/* "r3", "%r3", or a bare "3" as objdump prints it on some systems. */
static Register read_register(const char *text, bool zero_is_none)
{
    int64_t number;
    text += *text == '%';
    if (!read_number(text + (*text == 'r'), &number) || (uint64_t)number > 31)
        return NO_REGISTER;
    return number || !zero_is_none ? (Register)number : NO_REGISTER;
}

/* Only the mnemonic's signature tells a bare register from a number. */
static void read_operands(Statement *statement, Instruction *instruction)
{
    const char *signature = statement->mnemonic->signature ? statement->mnemonic->signature : "";
    if (instruction->traits & TRAIT_COMPARE && statement->count > 2) {
        memmove(statement->operands, &statement->operands[statement->count - 2],
                2 * sizeof(Operand));
        statement->count = 2; /* without the condition register */
    }
    for (unsigned i = 0; i < statement->count; i++) {
        Operand *operand = &statement->operands[i];
        char letter = *signature ? *signature++ : '-';
        const char *base = strchr(operand->text, '(');
        if (base) {
            operand->type = OPERAND_MEMORY;
            operand->memory = memory_at(read_register(base + 1, true), 0);
            read_number(operand->text, &operand->memory.displacement);
        } else if (letter != '-') {
            *operand = (Operand){OPERAND_REGISTER, operand->text,
                                 read_register(operand->text, letter == 'z'), 8};
        } else if (read_number(operand->text, &operand->number)) {
            operand->type = OPERAND_NUMBER;
        }
    }
}

/* The address, from the operands that start at `position`: d(base), or base and index. */
static MemoryOperand address_of(const Statement *statement, unsigned position,
                                Instruction *instruction)
{
    const Operand *operands = &statement->operands[position];
    bool is_prefixed = *statement->name == 'p';
    if (is_prefixed && (operands[0].type != OPERAND_MEMORY || strcmp(operands[1].text, "1") == 0)) {
        int64_t distance = 0;
        read_number(operands[0].text, &distance);
        instruction->traits |= TRAIT_PC_RELATIVE;
        return memory_at(NO_REGISTER, wrapping_add(distance, instruction->address));
    }
    if (operands[0].type == OPERAND_MEMORY)
        return operands[0].memory;
    if (operands[0].reg == NO_REGISTER)
        return memory_at(operands[1].reg, 0);
    MemoryOperand memory = memory_at(operands[0].reg, 0);
    if (!strstr(statement->name, "xvl")) /* whose last register is a length */
        memory.index = operands[1].reg;
    return memory;
}

static void transfer(const Statement *statement, Instruction *instruction, bool loads)
{
    Register data = statement->operands[0].reg;
    MemoryOperand *memory = &instruction->memory;
    *memory = address_of(statement, 1, instruction);
    memory->size = statement->mnemonic->size;
    memory->reads = loads;
    memory->writes = !loads;
    if (g_str_has_suffix(statement->name, "u"))
        memory->step = (int16_t)memory->displacement;
    else if (g_str_has_suffix(statement->name, "ux"))
        instruction->writes |= register_bit(memory->base);

    (loads ? form_defines : form_reads)(statement, instruction);
    if (loads && data == NO_REGISTER)
        return;
    instruction->effect =
        effect_on(loads ? EFFECT_LOAD : EFFECT_STORE, loads ? data : NO_REGISTER, memory->size);
    instruction->effect.source = loads ? NO_REGISTER : data;
    instruction->effect.is_signed = statement->mnemonic->is_signed;
}

static void load(const Statement *statement, Instruction *instruction)
{
    transfer(statement, instruction, true);
}

static void store(const Statement *statement, Instruction *instruction)
{
    transfer(statement, instruction, false);
}

/* Quadwords take two registers, and the atomic operations up to three. */
static void several(const Statement *statement, Instruction *instruction)
{
    bool loads = *statement->name == 'l';
    transfer(statement, instruction, loads);
    uint64_t next = register_bit(statement->operands[0].reg) << 1 & UINT32_MAX;
    instruction->effect = effect_on(EFFECT_OTHER, NO_REGISTER, 0);
    if (g_str_has_suffix(statement->name, "at")) {
        instruction->memory.reads = instruction->memory.writes = true;
        instruction->reads |= next;
    } else {
        *(loads ? &instruction->writes : &instruction->reads) |= next;
    }
}

static void cache_block(const Statement *statement, Instruction *instruction)
{
    instruction->memory = address_of(statement, 0, instruction);
    instruction->memory.reads = instruction->traits & TRAIT_PREFETCH;
    instruction->memory.writes = !instruction->memory.reads;
}

static void set_sum(const Statement *statement, Instruction *instruction, Register source,
                    Register other, int64_t scale, int64_t constant)
{
    form_defines(statement, instruction);
    set_effect(statement, instruction, EFFECT_SUM, source, other, scale, constant);
}

/* addi, addis, li and lis. capstone shows some of their numbers without the sign. */
static void add_number(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    int64_t number = sign_extend(operands[statement->count > 2 ? 2 : 1].number,
                                 *statement->name == 'p' ? 34 : 16);
    set_sum(statement, instruction, operands[1].reg, NO_REGISTER, 0,
            instruction->traits & TRAIT_ADDRESS_PAGE ? number * 0x10000 : number);
}

static void load_address(const Statement *statement, Instruction *instruction)
{
    MemoryOperand sum = address_of(statement, 1, instruction);
    instruction->reads |= register_bit(sum.base);
    set_sum(statement, instruction, sum.base, NO_REGISTER, 0, sum.displacement);
}

static void add(const Statement *statement, Instruction *instruction)
{
    set_sum(statement, instruction, statement->operands[1].reg, statement->operands[2].reg, 1, 0);
}

static void subtract_from(const Statement *statement, Instruction *instruction)
{
    set_sum(statement, instruction, statement->operands[2].reg, statement->operands[1].reg, -1, 0);
}

static void copy(const Statement *statement, Instruction *instruction)
{
    set_sum(statement, instruction, statement->operands[1].reg, NO_REGISTER, 0, 0);
    instruction->effect.is_signed = statement->mnemonic->is_signed;
    if (statement->mnemonic->size)
        instruction->effect.width = statement->mnemonic->size;
}

/* A move of a register to itself is a hint. Some yield to the core's other threads, as a pause. */
static void move(const Statement *statement, Instruction *instruction)
{
    Register to = statement->operands[0].reg;
    if (to != statement->operands[1].reg || statement->suffix)
        copy(statement, instruction);
    else if (to == 1 || to == 27 || to >= 29)
        instruction->kind = KIND_PAUSE;
}

static void or_registers(const Statement *statement, Instruction *instruction)
{
    bool is_move = statement->operands[1].reg == statement->operands[2].reg;
    (is_move ? move : form_combines)(statement, instruction);
}

static void or_number(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    if (operands[0].reg == operands[1].reg && !operands[2].number)
        instruction->traits |= TRAIT_PADDING;
    else
        form_defines(statement, instruction);
}

static void multiply(const Statement *statement, Instruction *instruction)
{
    set_sum(statement, instruction, NO_REGISTER, statement->operands[1].reg,
            sign_extend(statement->operands[2].number, 16), 0);
}

static void shift_left(const Statement *statement, Instruction *instruction)
{
    uint64_t by = statement->operands[2].number;
    if (by > 30) {
        form_defines(statement, instruction);
        return;
    }
    set_sum(statement, instruction, NO_REGISTER, statement->operands[1].reg, 1 << by, 0);
    instruction->effect.is_signed = statement->mnemonic->is_signed;
    if (statement->mnemonic->is_signed)
        instruction->effect.bits = 32;
    else if (g_str_has_prefix(statement->name, "slwi"))
        instruction->effect.bits = 32 - by;
    else if (!g_str_has_prefix(statement->name, "rldicr"))
        instruction->effect.bits = (64 - by - statement->operands[3].number) & 63;
}

/* rldicl extracts a field of bits, or shifts right when disassemblers do not say so themselves. */
static void rotate_and_keep(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    uint8_t kept = -(uint64_t)operands[3].number & 63;
    form_defines(statement, instruction);
    if (kept == operands[2].number) {
        set_combination(statement, instruction, OPERATOR_SHIFT_RIGHT, &operands[1], &operands[3]);
    } else if (kept) {
        set_combination(statement, instruction, OPERATOR_ROTATE_LEFT, &operands[1], &operands[2]);
        instruction->effect.bits = kept;
    }
}

static void set_mask(const Statement *statement, Instruction *instruction, uint64_t bits)
{
    form_defines(statement, instruction);
    set_effect(statement, instruction, EFFECT_MASK, statement->operands[1].reg, NO_REGISTER, 0,
               (int64_t)bits);
}

static void mask(const Statement *statement, Instruction *instruction)
{
    set_mask(statement, instruction, statement->operands[2].number);
}

/* clrldi and clrlwi. Leaving the low word is how an unsigned int is widened. */
static void clear_left(const Statement *statement, Instruction *instruction)
{
    uint64_t all = statement->name[4] == 'd' ? UINT64_MAX : UINT32_MAX;
    uint64_t bits = all >> (statement->operands[2].number & 63);
    if (bits != UINT32_MAX) {
        set_mask(statement, instruction, bits);
        return;
    }
    copy(statement, instruction);
    instruction->effect.width = 4;
}

static void clear_right(const Statement *statement, Instruction *instruction)
{
    set_mask(statement, instruction, UINT64_MAX << (statement->operands[2].number & 63));
}

/* rldicr is a shift or a mask when disassemblers do not say so themselves. */
static void rotate_and_clear(const Statement *statement, Instruction *instruction)
{
    unsigned by = statement->operands[2].number & 63, last = statement->operands[3].number & 63;
    if (!by)
        set_mask(statement, instruction, UINT64_MAX << (63 - last));
    else
        (by + last == 63 ? shift_left : form_defines)(statement, instruction);
}

static void choose(const Statement *statement, Instruction *instruction)
{
    form_defines(statement, instruction);
    set_effect(statement, instruction, EFFECT_SELECT, statement->operands[1].reg,
               statement->operands[2].reg, 0, 0);
}

static void compare(const Statement *statement, Instruction *instruction)
{
    int64_t number = statement->operands[1].number;
    form_reads(statement, instruction);
    instruction->effect =
        effect_on(EFFECT_COMPARE, NO_REGISTER, strchr(statement->name, 'w') ? 4 : 8);
    instruction->effect.source = statement->operands[0].reg;
    instruction->effect.constant = strchr(statement->name, 'l') ? number : sign_extend(number, 16);
}

static Register special_register(const Statement *statement)
{
    return strstr(statement->name, "ctr") ? PPC_COUNT_REGISTER : PPC_LINK_REGISTER;
}

/* mtlr, mtctr, mflr and mfctr */
static void move_special(const Statement *statement, Instruction *instruction)
{
    Register general = statement->operands[0].reg, special = special_register(statement);
    bool to_special = statement->name[1] == 't';
    instruction->effect = effect_on(EFFECT_SUM, to_special ? special : general, 8);
    instruction->effect.source = to_special ? general : special;
    instruction->reads |= register_bit(instruction->effect.source);
    instruction->writes |= register_bit(instruction->effect.destination);
}

static void go(const Statement *statement, Instruction *instruction)
{
    instruction->effect = effect_on(EFFECT_GO, NO_REGISTER, 8);
    instruction->effect.source = special_register(statement);
    instruction->reads |= register_bit(instruction->effect.source);
}

/* capstone 4 leaves the target out when it is the branch itself. */
static void branch(const Statement *statement, Instruction *instruction)
{
    form_direct(statement, instruction);
    if (!statement->count || g_str_has_prefix(statement->operands[statement->count - 1].text, "cr"))
        instruction->target = instruction->address;
}

static void count_down(const Statement *statement, Instruction *instruction)
{
    if (!(instruction->traits & TRAIT_RETURNS))
        form_direct(statement, instruction);
    instruction->reads |= register_bit(PPC_COUNT_REGISTER);
    instruction->writes |= register_bit(PPC_COUNT_REGISTER);
}

/* bcl 20, 31 goes to the next instruction, to learn its address. */
static void learn_address(G_GNUC_UNUSED const Statement *statement, Instruction *instruction)
{
    instruction->writes |= register_bit(PPC_LINK_REGISTER);
    instruction->effect = effect_on(EFFECT_SUM, PPC_LINK_REGISTER, 8);
    instruction->effect.constant = wrapping_add(4, instruction->address);
}

static void system_call(G_GNUC_UNUSED const Statement *statement, Instruction *instruction)
{
    instruction->reads |= register_bit(0);
    instruction->writes |=
        machine_facts(MACHINE_PPC64)->caller_saved & ~register_bit(PPC_LINK_REGISTER);
}

#define RESERVES KIND_ATOMIC, .traits = TRAIT_LOAD_RESERVED, .signature = "rzr"
#define CONDITIONAL KIND_ATOMIC, .traits = TRAIT_STORE_CONDITIONAL, .signature = "rzr"
#define GENERAL(bytes) .size = (bytes), .signature = "rzr"
#define OTHER(bytes) .size = (bytes), .signature = "-zr"

/* A name may also end in a full stop, for setting flags, or in a branch's hint. */
static const Mnemonic mnemonics[] = {
    {"lbarx", load, RESERVES, .size = 1},
    {"lharx", load, RESERVES, .size = 2},
    {"lwarx", load, RESERVES, .size = 4},
    {"ldarx", load, RESERVES, .size = 8},
    {"lqarx", several, RESERVES, .size = 16},
    {"stbcx.", store, CONDITIONAL, .size = 1},
    {"sthcx.", store, CONDITIONAL, .size = 2},
    {"stwcx.", store, CONDITIONAL, .size = 4},
    {"stdcx.", store, CONDITIONAL, .size = 8},
    {"stqcx.", several, CONDITIONAL, .size = 16},
    {"l[wd]at st[wd]at", several, KIND_ATOMIC, .signature = "rz"},
    {"lq stq", several, GENERAL(16)},
    {"lbz* plbz", load, GENERAL(1)},
    {"lhz* lhbrx plhz", load, GENERAL(2)},
    {"lha* plha", load, GENERAL(2), .is_signed = true},
    {"lwz* lwbrx plwz", load, GENERAL(4)},
    {"lwa* plwa", load, GENERAL(4), .is_signed = true},
    {"ld* pld", load, GENERAL(8)},
    {"stb* pstb", store, GENERAL(1)},
    {"sth* psth", store, GENERAL(2)},
    {"stw* pstw", store, GENERAL(4)},
    {"std* pstd", store, GENERAL(8)},
    {"lvs[lr]", form_reads, .signature = "-zr"},
    {"lfs* lfiw* lxsiw* lxssp* plfs plxssp", load, OTHER(4)},
    {"lfd* lxsd* lxvdsx plfd plxsd", load, OTHER(8)},
    {"lvx* lxv lxvx lxv[bhwd][0-9]*x plxv", load, OTHER(16)},
    {"lve* lx* plx*", load, OTHER(0)},
    {"stfs* stfiwx stxsiwx stxssp* pstfs pstxssp", store, OTHER(4)},
    {"stfd* stxsd* pstfd pstxsd", store, OTHER(8)},
    {"stvx* stxv stxvx stxv[bhwd][0-9]*x pstxv", store, OTHER(16)},
    {"stve* stx* pstx*", store, OTHER(0)},
    {"dcbt*", cache_block, .traits = TRAIT_PREFETCH, .signature = "zr"},
    {"dcbz*", cache_block, .signature = "zr"},
    {"dcb* icb*", form_reads, .signature = "zr"},
    {"sync hwsync lwsync ptesync msync eieio", form_nothing, KIND_FENCE,
     .traits = TRAIT_DRAINS_STORES},
    {"isync", form_nothing, KIND_FENCE},
    {"yield mdoio mdoom cctpl wait*", form_nothing, KIND_PAUSE},
    {"div* mod[su][wd]", form_defines, KIND_DIVIDE, .signature = "rrr"},
    {"fdiv* fsqrt* x[sv]div* x[sv]sqrt* vdiv* vmod*", form_nothing, KIND_DIVIDE},
    {"addi paddi", add_number, .signature = "rz"},
    {"addic", add_number, .signature = "rr"},
    {"addis", add_number, .traits = TRAIT_ADDRESS_PAGE, .signature = "rz"},
    {"li pli", add_number, .signature = "r"},
    {"lis", add_number, .traits = TRAIT_ADDRESS_PAGE, .signature = "r"},
    {"la pla", load_address, .signature = "r"},
    {"add", add, .signature = "rrr"},
    {"subf", subtract_from, .signature = "rrr"},
    {"mr", move, .signature = "rr"},
    {"or", or_registers, .operation = OPERATOR_OR, .signature = "rrr"},
    {"and", form_combines, .operation = OPERATOR_AND, .signature = "rrr"},
    {"xor", form_combines, .operation = OPERATOR_XOR, .signature = "rrr"},
    {"mulld", form_combines, .operation = OPERATOR_MULTIPLY, .signature = "rrr"},
    {"mulhdu", form_combines, .operation = OPERATOR_MULTIPLY_HIGH, .signature = "rrr"},
    {"srdi", form_combines, .operation = OPERATOR_SHIFT_RIGHT, .signature = "rr"},
    {"rldicl", rotate_and_keep, .signature = "rr"},
    {"ori", or_number, .signature = "rr"},
    {"extsb", copy, .size = 1, .is_signed = true, .signature = "rr"},
    {"extsh", copy, .size = 2, .is_signed = true, .signature = "rr"},
    {"extsw", copy, .size = 4, .is_signed = true, .signature = "rr"},
    {"mulli", multiply, .signature = "rr"},
    {"sldi slwi rldic", shift_left, .signature = "rr"},
    {"extswsli", shift_left, .is_signed = true, .signature = "rr"},
    {"andi.", mask, .signature = "rr"},
    {"clrl[dw]i", clear_left, .signature = "rr"},
    {"clrrdi", clear_right, .signature = "rr"},
    {"rldicr", rotate_and_clear, .signature = "rr"},
    {"rl[dw]imi ins[lr][dw]i", form_updates, .signature = "rr"},
    {"oris xori xoris andis. subfic s[lr][dw]i sra[dw]i rot[lr][dw]i rlwinm clr*i "
     "ext[lr][dw]i",
     form_defines, .signature = "rr"},
    {"isel*", choose, .signature = "rzr"},
    {"cmp[wd]i cmpl[wd]i cmpi cmpli", compare, .traits = TRAIT_COMPARE, .signature = "r"},
    {"cmp[wd] cmpl[wd] cmp cmpl cmprb cmpeqb", form_reads, .traits = TRAIT_COMPARE,
     .signature = "rr"},
    {"mtlr mtctr mflr mfctr", move_special, .signature = "r"},
    {"vextu*", form_defines, .signature = "rr"},
    {"vc[lt]zlsbb vextract*m vcntmb* vgnb xsx*dp", form_defines, .signature = "r"},
    {"mffs* mfvscr mtfs* mtvscr mcr* cr* f* v* xs* xv* xx* bcd* cctp[mh] miso attn", form_nothing},
    {"mf* setb* setnb* darn", form_defines, .signature = "r"},
    {"mtvsrdd", form_reads, .signature = "-zr"},
    {"mtvsr* mtfpr* mtvr[dw]* mtspr mtcrf mtocrf", form_reads, .signature = "-r"},
    {"mt* tabort. t[wd]*i", form_reads, .signature = "r"},
    {"t[wd]*", form_reads, .signature = "rr"},
    {"tbegin. tend. tsr. tcheck", form_nothing},
    {"madd*", form_defines, .signature = "rrrr"},
    {"bpermd br[hwd]", form_defines, .signature = "rrr"},
    {"b ba", branch, .flow = FLOW_JUMP},
    {"bl bla b[egln][eqt]l b[egln][eqt]l[+-]", form_direct, .flow = FLOW_CALL},
    {"bcl bcl[+-]", learn_address, .traits = TRAIT_PC_RELATIVE},
    {"blr rfid hrfid rfscv", go, .flow = FLOW_RETURN},
    {"bctr", go, .flow = FLOW_JUMP, .traits = TRAIT_INDIRECT},
    {"b*ctrl b*ctrl[+-] b*lrl b*lrl[+-]", go, .flow = FLOW_CALL, .traits = TRAIT_INDIRECT},
    {"bd*lr bd*lr[+-]", count_down, .flow = FLOW_BRANCH, .traits = TRAIT_RETURNS},
    {"b*lr b*lr[+-]", go, .flow = FLOW_BRANCH, .traits = TRAIT_RETURNS},
    {"b*ctr b*ctr[+-]", go, .flow = FLOW_BRANCH, .traits = TRAIT_INDIRECT},
    {"bd*", count_down, .flow = FLOW_BRANCH},
    {"b*", branch, .flow = FLOW_BRANCH},
    {"sc scv", system_call, .traits = TRAIT_SYSCALL},
    {"trap", form_nothing, .flow = FLOW_STOP},
    {"nop xnop pnop", form_nothing, .traits = TRAIT_PADDING},
    {NULL, form_defines, .signature = "rrr"},
};

const Architecture ppc64_architecture = {mnemonics, ".+-", read_operands};
