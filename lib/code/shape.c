/* An instruction's text without its registers and addresses, for matching code across builds. */
#include "code/x86.h"

#include <string.h>

/* Where fixed executables start, and how far their data may lie from their code. */
enum { LOWEST_FIXED_ADDRESS = 0x400000, LARGEST_IMAGE = 64 << 20 };

/* A short family name and a number, as in xmm3, w19 or cr7. */
static bool is_numbered_register(const char *word, size_t length)
{
    size_t letters = 0;
    while (letters < length && g_ascii_isalpha(word[letters]))
        letters++;
    return letters && letters <= 3 && letters < length && g_ascii_isdigit(word[length - 1]);
}

static bool looks_like_address(const Instruction *instruction, uint64_t number)
{
    uint64_t distance = MAX(number, instruction->address) - MIN(number, instruction->address);
    return MIN(number, instruction->address) >= LOWEST_FIXED_ADDRESS && distance < LARGEST_IMAGE;
}

/* Whether the numbers in an operand say where code, a global or a stack slot happens to lie. */
static bool depends_on_layout(Machine machine, const Instruction *instruction, const char *operand,
                              bool is_last)
{
    const MachineFacts *facts = machine_facts(machine);
    bool is_immediate = *operand == '$';
    bool is_address = strpbrk(operand, "([") || (is_last && !machine_is_x86(machine));
    uint64_t bases = register_bit(facts->stack_pointer) | register_bit(facts->table_pointer);
    if (instruction->target || instruction->traits & TRAIT_ADDRESS_PAGE)
        return is_last;
    return is_address && !is_immediate &&
           (instruction->traits & TRAIT_PC_RELATIVE || instruction->reads & bases);
}

static void append_operand(GString *shape, Machine machine, const Instruction *instruction,
                           const char *at, bool hides_numbers)
{
    while (*at) {
        size_t length = 0;
        while (g_ascii_isalnum(at[length]))
            length++;
        int64_t number = 0;
        if (!length) {
            if (*at != ' ' && !(hides_numbers && (*at == '-' || *at == '+')))
                g_string_append_c(shape, *at);
            length = 1;
        } else if (read_number(at, &number)) {
            if (!hides_numbers && !looks_like_address(instruction, number))
                g_string_append_printf(shape, "%" G_GINT64_FORMAT, number);
        } else if (is_numbered_register(at, length) ||
                   (machine_is_x86(machine) && x86_is_register(at, length))) {
            g_string_append_c(shape, 'r');
        } else {
            g_string_append_len(shape, at, length);
        }
        at += length;
    }
}

char *instruction_shape(Machine machine, const Instruction *instruction)
{
    if (instruction->traits & TRAIT_PADDING)
        return g_strdup("nop");
    Statement statement;
    statement_split(&statement, machine, instruction->text);
    GString *shape = g_string_new(statement.prefixes & PREFIX_LOCK   ? "lock "
                                  : instruction->kind == KIND_STRING ? "rep "
                                                                     : "");
    g_string_append(shape, statement.name);
    for (unsigned i = 0; i < statement.count - (instruction->target && statement.count); i++) {
        const char *operand = statement.operands[i].text;
        g_string_append_c(shape, i ? ',' : ' ');
        append_operand(shape, machine, instruction, operand,
                       depends_on_layout(machine, instruction, operand, i + 1 == statement.count));
    }
    return g_string_free(shape, false);
}
