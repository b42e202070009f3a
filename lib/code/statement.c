#include "code/statement.h"

#include <string.h>

static const struct {
    const char *name;
    Prefixes prefix;
} x86_prefixes[] = {
    {"lock", PREFIX_LOCK},      {"rep", PREFIX_REPEAT},     {"repz", PREFIX_REPEAT},
    {"repe", PREFIX_REPEAT},    {"repnz", PREFIX_REPEAT},   {"repne", PREFIX_REPEAT},
    {"notrack", PREFIX_OTHER},  {"bnd", PREFIX_OTHER},      {"data16", PREFIX_OTHER},
    {"data32", PREFIX_OTHER},   {"addr16", PREFIX_OTHER},   {"addr32", PREFIX_OTHER},
    {"cs", PREFIX_OTHER},       {"ds", PREFIX_OTHER},       {"es", PREFIX_OTHER},
    {"ss", PREFIX_OTHER},       {"fs", PREFIX_OTHER},       {"gs", PREFIX_OTHER},
    {"xacquire", PREFIX_OTHER}, {"xrelease", PREFIX_OTHER},
};

static Prefixes x86_prefix(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(x86_prefixes); i++)
        if (*word == *x86_prefixes[i].name && strcmp(word, x86_prefixes[i].name) == 0)
            return x86_prefixes[i].prefix;
    return *word == '{' || strncmp(word, "rex", 3) == 0 ? PREFIX_OTHER : 0;
}

/* perf draws arrows and the lines of jumps before the mnemonic. */
static const char *skip_decoration(const char *text)
{
    while (*text && !g_ascii_isalpha(*text) && !strchr("(.{", *text))
        text++;
    return text;
}

static bool starts_comment(const char *at, Machine machine)
{
    return *at == '<' || (at[0] == '/' && (at[1] == '/' || at[1] == '*')) ||
           (*at == '#' && (machine != MACHINE_AARCH64 || at[1] == ' '));
}

static char *skip_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

static char *take_word(char **at)
{
    char *word = skip_spaces(*at), *end = word;
    while (*end && *end != ' ')
        end++;
    *at = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* Operands end at the commas outside any brackets. */
static char *take_operand(char **at)
{
    static const int8_t nesting[UINT8_MAX + 1] = {
        ['('] = 1, ['['] = 1, ['{'] = 1, [')'] = -1, [']'] = -1, ['}'] = -1};
    char *start = skip_spaces(*at), *end = start;
    for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
        depth += nesting[(uint8_t)*end];
    *at = *end ? end + 1 : end;
    while (end > start && end[-1] == ' ')
        end--;
    *end = '\0';
    return start;
}

/* Copies the text up to any comment, in lower case and with plain spaces. Returns what is left. */
static const char *normalise(const char *text, Machine machine, char buffer[LONGEST_STATEMENT])
{
    /* Those that need a look. Disassemblers write hardly any. */
    static const bool is_special[UINT8_MAX + 1] = {
        ['\0' ... '\r'] = true, ['A' ... 'Z'] = true, ['#'] = true,
        ['/'] = true,           [';'] = true,         ['<'] = true};
    size_t length = 0;
    for (; length < LONGEST_STATEMENT - 1; length++) {
        char c = buffer[length] = text[length];
        if (G_LIKELY(!is_special[(uint8_t)c]))
            continue;
        if (!c || starts_comment(text + length, machine))
            break;
        buffer[length] = g_ascii_isspace(c) || c == ';' ? ' ' : g_ascii_tolower(c);
    }
    buffer[length] = '\0';
    return text + length;
}

void statement_split(Statement *statement, Machine machine, const char *text)
{
    statement->comment = normalise(skip_decoration(text), machine, statement->buffer);
    statement->machine = machine;
    statement->prefixes = 0;

    char *at = statement->buffer;
    statement->name = take_word(&at);
    for (Prefixes prefix; machine_is_x86(machine) && (prefix = x86_prefix(statement->name));) {
        statement->prefixes |= prefix;
        statement->name = take_word(&at);
    }

    statement->count = 0;
    for (unsigned i = 0; i < MOST_OPERANDS; i++) {
        statement->operands[i] =
            (Operand){.text = *at ? take_operand(&at) : at, .reg = NO_REGISTER};
        if (*statement->operands[i].text)
            statement->count = i + 1;
    }
}

const char *read_number(const char *text, int64_t *number)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!g_ascii_isdigit(*text))
        return NULL;
    unsigned base = text[0] == '0' && text[1] == 'x' ? 16 : 10;
    text += base == 16 ? 2 : 0;
    uint64_t value = 0;
    for (unsigned digit; (digit = g_ascii_xdigit_value(*text)) < base; text++)
        value = value * base + digit;
    *number = (int64_t)(negative ? -value : value);
    return text;
}

uint64_t read_address(const char *text)
{
    text += strspn(text, "# ");
    text += text[0] == '0' && text[1] == 'x' ? 2 : 0;
    uint64_t address = 0;
    for (; g_ascii_isxdigit(*text); text++)
        address = address << 4 | g_ascii_xdigit_value(*text);
    return !*text || g_ascii_isspace(*text) ? address : 0;
}

void set_effect(const Statement *statement, Instruction *instruction, EffectKind kind,
                Register source, Register other, int64_t scale, int64_t constant)
{
    const Operand *first = &statement->operands[0];
    if (!is_whole_register(first) || scale != (int32_t)scale)
        return;
    instruction->effect = (Effect){.kind = kind,
                                   .destination = first->reg,
                                   .source = source,
                                   .other = other,
                                   .scale = other == NO_REGISTER ? 0 : scale,
                                   .constant = constant,
                                   .width = first->width};
}

void set_combination(const Statement *statement, Instruction *instruction, Operator operation,
                     const Operand *left, const Operand *right)
{
    if (!is_whole_register(&statement->operands[0]) || !is_whole_register(left) ||
        (right->reg == NO_REGISTER && right->type != OPERAND_NUMBER))
        return;
    set_effect(statement, instruction, EFFECT_COMBINE, left->reg, right->reg, 0, right->number);
    instruction->effect.operation = operation;
    instruction->effect.is_signed = statement->mnemonic->is_signed;
}

void form_nothing(G_GNUC_UNUSED const Statement *statement, G_GNUC_UNUSED Instruction *instruction)
{
}

void form_reads(const Statement *statement, Instruction *instruction)
{
    for (unsigned i = 0; i < statement->count; i++)
        instruction->reads |= register_bit(statement->operands[i].reg);
}

void form_defines(const Statement *statement, Instruction *instruction)
{
    instruction->writes |= register_bit(statement->operands[0].reg);
    for (unsigned i = 1; i < statement->count; i++)
        instruction->reads |= register_bit(statement->operands[i].reg);
}

void form_updates(const Statement *statement, Instruction *instruction)
{
    form_reads(statement, instruction);
    instruction->writes |= register_bit(statement->operands[0].reg);
}

void form_combines(const Statement *statement, Instruction *instruction)
{
    form_defines(statement, instruction);
    if (statement->count == 3)
        set_combination(statement, instruction, statement->mnemonic->operation,
                        &statement->operands[1], &statement->operands[2]);
}

void form_direct(const Statement *statement, Instruction *instruction)
{
    if (statement->count)
        instruction->target = read_address(statement->operands[statement->count - 1].text);
}

void form_unknown(const Statement *statement, Instruction *instruction)
{
    const MachineFacts *facts = machine_facts(statement->machine);
    instruction->flow = FLOW_UNKNOWN;
    instruction->writes = ((UINT64_C(1) << facts->register_count) - 1) &
                          ~register_bit(facts->stack_pointer) & ~register_bit(facts->table_pointer);
}
