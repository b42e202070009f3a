#include "code/interpreter.h"

#include <fnmatch.h>

static const Architecture *const architectures[] = {
    [MACHINE_UNKNOWN] = NULL,
    [MACHINE_X86_64] = &x86_architecture,
    [MACHINE_I386] = &x86_architecture,
    [MACHINE_AARCH64] = &aarch64_architecture,
    [MACHINE_PPC64] = &ppc64_architecture,
};

static bool matches_any(const char *patterns, const char *name)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        if (*patterns == *name || !g_ascii_isalpha(*patterns)) {
            char pattern[32] = "";
            memcpy(pattern, patterns, MIN(length, sizeof pattern - 1));
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static size_t find_row(const Mnemonic *rows, const char *name)
{
    size_t row = 0;
    while (rows[row].names && !matches_any(rows[row].names, name))
        row++;
    return row;
}

/* The row's index, times two, plus one if it matched without the name's last letter. */
static size_t look_up(const Architecture *architecture, const char *name)
{
    const Mnemonic *rows = architecture->mnemonics;
    size_t row = find_row(rows, name), length = strlen(name);
    if (rows[row].names || length < 2 || !strchr(architecture->suffixes, name[length - 1]))
        return 2 * row;
    g_autofree char *stem = g_strndup(name, length - 1);
    row = find_row(rows, stem);
    return 2 * row + (rows[row].names != NULL);
}

static void find_mnemonic(Interpreter *interpreter, const Architecture *architecture,
                          Statement *statement)
{
    void *known;
    if (!g_hash_table_lookup_extended(interpreter->rows, statement->name, NULL, &known)) {
        known = GSIZE_TO_POINTER(look_up(architecture, statement->name));
        g_hash_table_insert(interpreter->rows, g_strdup(statement->name), known);
    }
    size_t found = GPOINTER_TO_SIZE(known);
    statement->mnemonic = &architecture->mnemonics[found / 2];
    statement->suffix = found % 2 ? statement->name[strlen(statement->name) - 1] : '\0';
}

void interpreter_init(Interpreter *interpreter, Machine machine, Syntax syntax)
{
    *interpreter = (Interpreter){
        .machine = machine,
        .syntax = syntax,
        .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void interpreter_clear(Interpreter *interpreter)
{
    g_clear_pointer(&interpreter->rows, g_hash_table_unref);
}

/* Adds what the access and the flow imply on any machine. */
static void complete(Machine machine, Instruction *instruction)
{
    const MemoryOperand *memory = &instruction->memory;
    if (instruction_accesses_memory(instruction)) {
        instruction->reads |= register_bit(memory->base) | register_bit(memory->index);
        if (memory->step)
            instruction->writes |= register_bit(memory->base);
        if (instruction->kind == KIND_OTHER)
            instruction->kind = memory->writes ? KIND_STORE : KIND_LOAD;
    }
    if (instruction->flow == FLOW_CALL)
        instruction->writes |= machine_facts(machine)->caller_saved;
    if (instruction->flow == FLOW_RETURN)
        instruction->traits |= TRAIT_RETURNS;
}

Instruction interpret(Interpreter *interpreter, const char *text, uint64_t address, uint8_t size)
{
    Instruction instruction = {
        .address = address,
        .size = size,
        .text = text,
        .memory = memory_at(NO_REGISTER, 0),
        .effect = effect_on(EFFECT_OTHER, NO_REGISTER, 0),
    };
    const Architecture *architecture = architectures[interpreter->machine];
    Statement statement;
    statement_split(&statement, interpreter->machine, text);
    if (!architecture || !g_ascii_isalpha(*statement.name) || strstr(text, "(bad)")) {
        form_unknown(&statement, &instruction);
        return instruction;
    }

    statement.syntax = interpreter->syntax;
    find_mnemonic(interpreter, architecture, &statement);
    instruction.kind = statement.mnemonic->kind;
    instruction.flow = statement.mnemonic->flow;
    instruction.traits = statement.mnemonic->traits;
    architecture->read_operands(&statement, &instruction);
    statement.mnemonic->form(&statement, &instruction);
    if (architecture->finish)
        architecture->finish(&statement, &instruction);
    complete(interpreter->machine, &instruction);
    return instruction;
}
