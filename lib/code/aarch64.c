/* What AArch64 instructions do. */
#include "code/statement.h"

#include <string.h>

enum { LINK = 30, STACK = 31 };

/* How an operand such as "sxtw #2" changes the register before it. */
typedef struct {
    unsigned shift;
    uint8_t width; /* what the register is extended from, or zero */
    bool is_signed;
    bool is_linear; /* it is no shift to the right, or rotation */
} Modifier;

static uint8_t letter_size(char letter)
{
    static const char letters[] = "bhsdq";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? 1 << (found - letters) : letter == 'w' ? 4 : letter == 'x' ? 8 : 0;
}

static void read_register(const char *text, Operand *operand)
{
    int64_t number;
    bool is_general = *text == 'x' || *text == 'w';
    if (g_str_has_prefix(text + (*text == 'w'), "sp")) {
        *operand = (Operand){OPERAND_REGISTER, text, STACK, *text == 'w' ? 4 : 8};
    } else if (is_general && g_str_has_prefix(text + 1, "zr")) {
        *operand = (Operand){OPERAND_REGISTER, text, NO_REGISTER, letter_size(*text)};
    } else if (*text && g_ascii_isdigit(text[1]) && read_number(text + 1, &number)) {
        operand->width = letter_size(*text);
        if (is_general && (uint64_t)number <= LINK)
            *operand = (Operand){OPERAND_REGISTER, text, number, operand->width};
    }
}

static Modifier read_modifier(const char *text)
{
    Modifier modifier = {.is_linear = !*text || g_str_has_prefix(text, "lsl")};
    if (*text && g_str_has_prefix(text + 1, "xt"))
        modifier = (Modifier){0, letter_size(text[3]), *text == 's', true};
    const char *amount = strchr(text, '#');
    int64_t shift = 0;
    if (amount)
        read_number(amount + 1, &shift);
    modifier.shift = shift & 63;
    return modifier;
}

static const char *next_part(const char *text)
{
    const char *comma = strchr(text, ',');
    return comma ? comma + 1 + strspn(comma + 1, " ") : "";
}

/* [base], [base, #offset], [base, #offset]! or [base, index, modifier] */
static void read_memory(Operand *operand)
{
    Operand base = {.reg = NO_REGISTER}, index = base;
    const char *offset = next_part(operand->text), *rest = next_part(offset);
    Modifier modifier = read_modifier(rest);
    read_register(operand->text + 1, &base);
    MemoryOperand memory = memory_at(base.reg, 0);
    if (*offset == '#') {
        read_number(offset + 1, &memory.displacement);
    } else if (*offset) {
        read_register(offset, &index);
        memory.index = index.reg;
        memory.scale = 1 << MIN(modifier.shift, 4);
        memory.has_narrow_index = index.width == 4 && index.type == OPERAND_REGISTER;
        memory.is_plain = index.type == OPERAND_REGISTER && index.width == 8;
    }
    memory.is_plain &= base.reg != NO_REGISTER && modifier.is_linear;
    if (g_str_has_suffix(operand->text, "!"))
        memory.step = (int16_t)memory.displacement;
    operand->type = OPERAND_MEMORY;
    operand->memory = memory;
}

static void read_operands(Statement *statement, G_GNUC_UNUSED Instruction *instruction)
{
    for (unsigned i = 0; i < statement->count; i++) {
        Operand *operand = &statement->operands[i];
        if (*operand->text == '[')
            read_memory(operand);
        else if (*operand->text != '#')
            read_register(operand->text, operand);
        else if (read_number(operand->text + 1, &operand->number))
            operand->type = OPERAND_NUMBER;
    }
}

/* The position of the address, after the registers that are loaded or stored. */
static unsigned address_position(const Statement *statement)
{
    for (unsigned i = 0; i < statement->count; i++)
        if (statement->operands[i].type == OPERAND_MEMORY)
            return i;
    return statement->count ? statement->count - 1 : 0;
}

/* Of one register's worth of data. Names end in b, h or sw for less than the register holds. */
static uint8_t element_size(const Statement *statement, const Operand *data)
{
    char last = statement->name[strlen(statement->name) - 1];
    return data->type == OPERAND_REGISTER && strchr("bhw", last) ? letter_size(last) : data->width;
}

static void use_memory(const Statement *statement, Instruction *instruction, bool reads,
                       bool writes)
{
    unsigned position = address_position(statement);
    const Operand *address = &statement->operands[position];
    MemoryOperand *memory = &instruction->memory;
    if (address->type == OPERAND_MEMORY) {
        *memory = address->memory;
    } else {
        *memory = memory_at(NO_REGISTER, (int64_t)read_address(address->text));
        instruction->traits |= TRAIT_PC_RELATIVE;
    }
    memory->reads = reads;
    memory->writes = writes;
    memory->size = position ? element_size(statement, &address[-1]) : 0;

    if (position + 1 < statement->count && address[1].type == OPERAND_NUMBER) {
        memory->step = (int16_t)address[1].number;
    } else if (position + 1 < statement->count) {
        instruction->reads |= register_bit(address[1].reg);
        instruction->writes |= register_bit(memory->base);
    }
}

/* A load or a store of the registers from `first` up to the address: one, or a pair. */
static void transfer(const Statement *statement, Instruction *instruction, unsigned first,
                     bool loads)
{
    const Operand *data = &statement->operands[first];
    bool is_pair = address_position(statement) == first + 2 && data[1].width;
    use_memory(statement, instruction, loads, !loads);

    Effect effect =
        effect_on(loads ? EFFECT_LOAD : EFFECT_STORE, NO_REGISTER, instruction->memory.size);
    *(loads ? &effect.destination : &effect.source) = data->reg;
    effect.other = is_pair ? data[1].reg : NO_REGISTER;
    effect.is_signed = statement->mnemonic->is_signed;
    *(loads ? &instruction->writes : &instruction->reads) |=
        register_bit(data->reg) | register_bit(effect.other);
    instruction->memory.size <<= is_pair;
    if (!loads || data->reg != NO_REGISTER)
        instruction->effect = effect;
}

static void load(const Statement *statement, Instruction *instruction)
{
    transfer(statement, instruction, 0, true);
}

static void store(const Statement *statement, Instruction *instruction)
{
    transfer(statement, instruction, 0, false);
}

static void store_exclusive(const Statement *statement, Instruction *instruction)
{
    transfer(statement, instruction, 1, false);
    instruction->writes |= register_bit(statement->operands[0].reg);
}

static void prefetch(const Statement *statement, Instruction *instruction)
{
    use_memory(statement, instruction, true, false);
}

/* ldadd and its kin put the old value in their second register; stadd has none. */
static void operate(const Statement *statement, Instruction *instruction)
{
    use_memory(statement, instruction, true, true);
    instruction->reads |= register_bit(statement->operands[0].reg);
    instruction->writes |= register_bit(statement->operands[1].reg);
}

static void swap(const Statement *statement, Instruction *instruction)
{
    operate(statement, instruction);
    instruction->effect =
        effect_on(EFFECT_EXCHANGE, statement->operands[1].reg, instruction->memory.size);
    instruction->effect.source = statement->operands[0].reg;
}

static void compare_and_swap(const Statement *statement, Instruction *instruction)
{
    use_memory(statement, instruction, true, true);
    form_updates(statement, instruction);
    if (address_position(statement) == 4) {
        instruction->writes |= register_bit(statement->operands[1].reg);
        instruction->memory.size *= 2;
    }
}

/* dc zva zeroes a block. The other operations on caches move no data of the program's. */
static void cache_operation(const Statement *statement, Instruction *instruction)
{
    form_reads(statement, instruction);
    if (strcmp(statement->operands[0].text, "zva") == 0) {
        instruction->memory = memory_at(statement->operands[1].reg, 0);
        instruction->memory.writes = true;
    }
}

static void barrier(const Statement *statement, Instruction *instruction)
{
    if (!g_str_has_suffix(statement->operands[0].text, "ld"))
        instruction->traits |= TRAIT_DRAINS_STORES;
}

static void move(const Statement *statement, Instruction *instruction)
{
    const Operand *to = &statement->operands[0], *from = &statement->operands[1];
    uint64_t value = (uint64_t)from->number << read_modifier(statement->operands[2].text).shift;
    if (strcmp(statement->name, "movn") == 0)
        value = ~value;
    form_defines(statement, instruction);
    if (from->type != OPERAND_OTHER)
        set_effect(statement, instruction, EFFECT_SUM, from->reg, NO_REGISTER, 0,
                   (int64_t)(to->width == 4 ? (uint32_t)value : value));
}

static void extend(const Statement *statement, Instruction *instruction)
{
    Modifier modifier = read_modifier(statement->name);
    move(statement, instruction);
    instruction->effect.width = modifier.width;
    instruction->effect.is_signed = modifier.is_signed;
}

static void load_address(const Statement *statement, Instruction *instruction)
{
    form_defines(statement, instruction);
    set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, NO_REGISTER, 0,
               (int64_t)read_address(statement->operands[1].text));
}

/* add and sub */
static void add(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    Modifier modifier = read_modifier(operands[3].text);
    uint64_t factor = (statement->mnemonic->is_signed ? UINT64_MAX : 1) << modifier.shift;
    form_defines(statement, instruction);
    if (!modifier.is_linear || operands[2].type == OPERAND_OTHER)
        return;
    set_effect(statement, instruction, EFFECT_SUM, operands[1].reg, operands[2].reg,
               (int64_t)factor, (int64_t)(operands[2].number * factor));
    instruction->effect.bits = 8 * modifier.width;
    instruction->effect.is_signed = modifier.is_signed;
}

/* lsl, and the ubfiz and sbfiz that shift an index of 32 bits. */
static void shift_left(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    form_combines(statement, instruction);
    if (operands[2].type != OPERAND_NUMBER || (uint64_t)operands[2].number > 30)
        return;
    set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, operands[1].reg,
               1 << operands[2].number, 0);
    instruction->effect.bits = operands[3].number & 63;
    instruction->effect.is_signed = statement->mnemonic->is_signed;
}

static void extract_bits(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    form_defines(statement, instruction);
    set_combination(statement, instruction, OPERATOR_SHIFT_RIGHT, &operands[1], &operands[2]);
    instruction->effect.bits = operands[3].number & 63;
}

static void mask(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    form_combines(statement, instruction);
    if (operands[2].type == OPERAND_NUMBER)
        set_effect(statement, instruction, EFFECT_MASK, operands[1].reg, NO_REGISTER, 0,
                   sign_extend(operands[2].number, 8 * operands[0].width));
}

/* capstone 4 shows a move of a bit pattern as orr with the zero register. */
static void or_bits(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    form_combines(statement, instruction);
    if (operands[1].reg == NO_REGISTER && operands[2].type == OPERAND_NUMBER)
        set_effect(statement, instruction, EFFECT_SUM, NO_REGISTER, NO_REGISTER, 0,
                   operands[0].width == 4 ? (uint32_t)operands[2].number : operands[2].number);
}

static void choose(const Statement *statement, Instruction *instruction)
{
    form_defines(statement, instruction);
    set_effect(statement, instruction, EFFECT_SELECT, statement->operands[1].reg,
               statement->operands[2].reg, 0, 0);
}

static void compare(const Statement *statement, Instruction *instruction)
{
    const Operand *operands = statement->operands;
    form_reads(statement, instruction);
    if (operands[1].type != OPERAND_NUMBER)
        return;
    instruction->effect = effect_on(EFFECT_COMPARE, NO_REGISTER, operands[0].width);
    instruction->effect.source = operands[0].reg;
    instruction->effect.constant =
        (int64_t)((uint64_t)operands[1].number << read_modifier(operands[2].text).shift);
}

static void test_and_branch(const Statement *statement, Instruction *instruction)
{
    instruction->reads |= register_bit(statement->operands[0].reg);
    form_direct(statement, instruction);
}

static void go(const Statement *statement, Instruction *instruction)
{
    form_reads(statement, instruction);
    instruction->effect = effect_on(EFFECT_GO, NO_REGISTER, 8);
    instruction->effect.source = statement->operands[0].reg;
}

static void go_back(const Statement *statement, Instruction *instruction)
{
    instruction->reads |= register_bit(statement->count ? statement->operands[0].reg : LINK);
}

static void system_call(G_GNUC_UNUSED const Statement *statement, Instruction *instruction)
{
    instruction->reads |= register_bit(8);
    instruction->writes |= register_bit(0);
}

static const Mnemonic mnemonics[] = {
    {"ldxr ldxr[bh] ldxp ldaxr ldaxr[bh] ldaxp", load, KIND_ATOMIC, .traits = TRAIT_LOAD_RESERVED},
    {"stxr stxr[bh] stxp stlxr stlxr[bh] stlxp", store_exclusive, KIND_ATOMIC,
     .traits = TRAIT_STORE_CONDITIONAL},
    {"cas*", compare_and_swap, KIND_ATOMIC, .traits = TRAIT_COMPARE_AND_SWAP},
    {"swp*", swap, KIND_ATOMIC},
    {"ldadd* ldclr* ldeor* ldset* ld[su]max* ld[su]min* stadd* stclr* steor* stset* st[su]max* "
     "st[su]min*",
     operate, KIND_ATOMIC},
    {"ld*rs[bhw] ldpsw", load, .is_signed = true},
    {"ld* sve.load", load},
    {"st* sve.store", store},
    {"prf*", prefetch, .traits = TRAIT_PREFETCH},
    {"dc", cache_operation},
    {"dmb dsb", barrier, KIND_FENCE},
    {"isb sb", form_nothing, KIND_FENCE},
    {"yield wfe wfet wfi wfit", form_reads, KIND_PAUSE},
    {"[suf]div [su]divr fsqrt", form_defines, KIND_DIVIDE},
    {"mov movz movn", move},
    {"[su]xt[bhw]", extend},
    {"adr", load_address, .traits = TRAIT_PC_RELATIVE},
    {"adrp", load_address, .traits = TRAIT_PC_RELATIVE | TRAIT_ADDRESS_PAGE},
    {"add adds", add},
    {"sub subs", add, .is_signed = true},
    {"lsl ubfiz", shift_left, .operation = OPERATOR_SHIFT_LEFT},
    {"sbfiz", shift_left, .operation = OPERATOR_SHIFT_LEFT, .is_signed = true},
    {"lsr", form_combines, .operation = OPERATOR_SHIFT_RIGHT},
    {"asr", form_combines, .operation = OPERATOR_SHIFT_RIGHT, .is_signed = true},
    {"ubfx", extract_bits},
    {"and ands", mask, .operation = OPERATOR_AND},
    {"orr", or_bits, .operation = OPERATOR_OR},
    {"eor", form_combines, .operation = OPERATOR_XOR},
    {"mul", form_combines, .operation = OPERATOR_MULTIPLY},
    {"umulh", form_combines, .operation = OPERATOR_MULTIPLY_HIGH},
    {"csel", choose},
    {"movk bfi bfc bfm bfxil inc[bhwdp] dec[bhwdp] pac[id][ab] aut[id][ab]", form_updates},
    {"cmp", compare, .traits = TRAIT_COMPARE},
    {"cmn tst ccm[pn] fcmp fcmpe fccmp fccmpe", form_reads, .traits = TRAIT_COMPARE},
    {"b", form_direct, .flow = FLOW_JUMP},
    {"b.* bc.*", form_direct, .flow = FLOW_BRANCH},
    {"cbz cbnz tbz tbnz", test_and_branch, .flow = FLOW_BRANCH},
    {"bl", form_direct, .flow = FLOW_CALL},
    {"br bra[ab] bra[ab]z", go, .flow = FLOW_JUMP, .traits = TRAIT_INDIRECT},
    {"blr blra[ab] blra[ab]z", go, .flow = FLOW_CALL, .traits = TRAIT_INDIRECT},
    {"ret reta[ab] eret", go_back, .flow = FLOW_RETURN},
    {"brk udf hlt", form_nothing, .flow = FLOW_STOP},
    {"svc", system_call, .traits = TRAIT_SYSCALL},
    {"nop", form_nothing, .traits = TRAIT_PADDING},
    {NULL, form_defines},
};

const Architecture aarch64_architecture = {mnemonics, "", read_operands};
