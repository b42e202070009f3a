/* Functions from the text of listings. */
#include "code/function.h"
#include "code/interpreter.h"
#include "code/x86.h"

#include <string.h>

enum { MOST_INSPECTED = 400 };

/* What only one machine's listings have. x86-64 comes first, as it also has i386's registers. */
static const struct {
    Machine machine;
    const char *pattern;
} signs[] = {
    {MACHINE_X86_64, "\\br([a-d]x|[sd]i|[sbi]p)\\b|\\(%r\\d+[,)].*%|%r\\d+[dwb]\\b|\\b(mov|push|"
                     "pop|cmp|test)[lq]? .*%r\\d|"
                     "PTR \\[r\\d|\\b(call|ret|jmp)q\\b"},
    {MACHINE_I386, "\\be([a-d]x|[sd]i|[sb]p)\\b"},
    {MACHINE_AARCH64, "^\\W*[a-z.0-9]+\\s+([xw]([12]?\\d|30|zr)\\b|\\w+, \\[(x\\d|sp))"},
    {MACHINE_PPC64,
     "^\\W*((ld|std|l[bhw]z|st[bhw])[ux]?|l[wd]arx|addis?|lis?|mr|m[ft](lr|ctr)|rl[dw]i\\w+|"
     "cmpl?[wd]i?|extsw)\\.?\\s+%?(c?r)?\\d+\\b"},
};

static Machine guess_machine(const InstructionText *texts, size_t count)
{
    for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++) {
        g_autoptr(GRegex) regex = g_regex_new(signs[sign].pattern, G_REGEX_RAW, 0, NULL);
        for (size_t i = 0; i < MIN(count, MOST_INSPECTED); i++) {
            size_t length = MIN(strcspn(texts[i].text, "<"), LONGEST_STATEMENT);
            g_autofree char *code = g_strndup(texts[i].text, length);
            if (g_regex_match(regex, code, 0, NULL))
                return signs[sign].machine;
        }
    }
    return MACHINE_UNKNOWN;
}

/* The first register or immediate decides: AT&T syntax marks them with % and $. */
static Syntax guess_syntax(Machine machine, const InstructionText *texts, size_t count)
{
    for (size_t i = 0; machine_is_x86(machine) && i < count; i++) {
        Statement statement;
        statement_split(&statement, machine, texts[i].text);
        for (unsigned n = 0; n < statement.count; n++) {
            const char *operand = statement.operands[n].text;
            if (strpbrk(operand, "%$"))
                return SYNTAX_ATT;
            if (strchr(operand, '[') || x86_is_register(operand, strlen(operand)))
                return SYNTAX_INTEL;
        }
    }
    return SYNTAX_ATT;
}

/* The size that the next line's address implies, or zero if they cannot be neighbours. */
static uint8_t size_before(Machine machine, const InstructionText *line,
                           const InstructionText *next)
{
    uint64_t distance = next->address - line->address;
    bool is_prefixed = machine == MACHINE_PPC64 && distance == 8 && *line->text == 'p';
    bool fits = machine == MACHINE_AARCH64 || machine == MACHINE_PPC64
                    ? distance == 4 || is_prefixed
                    : distance <= X86_LONGEST;
    return fits && !next->after_gap ? distance : 0;
}

static bool is_lone_prefix(Machine machine, const char *text)
{
    Statement statement;
    statement_split(&statement, machine, text);
    return statement.prefixes && !*statement.name;
}

/* Where perf draws an arrow up or down, it gives the target as an offset into the function. */
static void resolve_offset(Instruction *instruction, uint64_t start)
{
    if (instruction->target < start && !(instruction->traits & TRAIT_INDIRECT) &&
        (strstr(instruction->text, "↑") || strstr(instruction->text, "↓")))
        instruction->target += start;
}

Function *function_parse(Machine machine, const InstructionText *texts, size_t count)
{
    if (machine == MACHINE_UNKNOWN)
        machine = guess_machine(texts, count);
    g_auto(Interpreter) interpreter;
    interpreter_init(&interpreter, machine, guess_syntax(machine, texts, count));
    TextPool *pool = text_pool_new();
    Function *function = function_new(machine, count, pool);

    bool after_gap = false;
    for (size_t i = 0; i < count; i++) {
        InstructionText line = texts[i];
        g_autofree char *joined = NULL;
        if (i + 1 < count && size_before(machine, &line, &texts[i + 1]) &&
            is_lone_prefix(machine, line.text)) {
            joined = g_strjoin(" ", line.text, texts[++i].text, NULL);
            line.text = joined;
        }

        uint8_t size = i + 1 < count ? size_before(machine, &line, &texts[i + 1]) : 0;
        const char *text = g_string_chunk_insert(pool->chunk, line.text);
        Instruction instruction = interpret(&interpreter, text, line.address, size);
        instruction.after_gap = after_gap || line.after_gap;
        resolve_offset(&instruction, texts[0].address);
        function_append(function, &instruction);
        after_gap = !size;
    }
    function_finish(function, NULL);
    text_pool_release(pool);
    return function;
}
