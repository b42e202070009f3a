/* An instruction's text taken apart, and the tables in which each architecture gives it meaning. */
#pragma once

#include "code/code.h"

enum { MOST_OPERANDS = 6, LONGEST_STATEMENT = 160 };

typedef enum {
    OPERAND_OTHER, /* absent, or of no interest: a vector register, a condition, a name */
    OPERAND_REGISTER,
    OPERAND_NUMBER,
    OPERAND_MEMORY,
} OperandType;

typedef struct {
    OperandType type;
    const char *text;
    Register reg;
    uint8_t width; /* of any register, or of memory if the text says; else zero */
    int64_t number;
    MemoryOperand memory;
} Operand;

typedef enum {
    PREFIX_LOCK = 1 << 0,
    PREFIX_REPEAT = 1 << 1,
    PREFIX_OTHER = 1 << 2,
} Prefixes;

typedef struct Mnemonic Mnemonic;

/* One instruction's text, taken apart. */
typedef struct {
    Machine machine;
    Syntax syntax;
    Prefixes prefixes;
    const char *name;    /* the mnemonic; empty if there are only prefixes */
    const char *comment; /* what follows the operands in the original text */
    const Mnemonic *mnemonic;
    char suffix; /* the last letter of the name, if the mnemonic was found without it */
    unsigned count;
    Operand operands[MOST_OPERANDS]; /* once they are read, an x86 destination comes first */
    char buffer[LONGEST_STATEMENT];
} Statement;

/* Fills in what a group of mnemonics does with its operands. */
typedef void Form(const Statement *statement, Instruction *instruction);

struct Mnemonic {
    const char *names; /* shell patterns between spaces; NULL in the last row, the default */
    Form *form;
    InstructionKind kind;
    Flow flow;
    uint16_t traits;
    uint8_t size; /* of the access, where the operands do not tell */
    bool is_signed;
    Operator operation;
    uint16_t reads; /* x86 registers that are not among the operands */
    uint16_t writes;
    /* POWER's operands: r is a general register, z one where r0 means zero, - anything else. */
    const char *signature;
};

typedef struct {
    const Mnemonic *mnemonics; /* the first row that matches counts */
    const char *suffixes;      /* letters that may follow any of the names */
    void (*read_operands)(Statement *statement, Instruction *instruction);
    Form *finish; /* or NULL */
} Architecture;

extern const Architecture x86_architecture, aarch64_architecture, ppc64_architecture;

/* Finds the prefixes, the name and the operands' texts, in lower case. */
void statement_split(Statement *statement, Machine machine, const char *text);

/* Reads a number as C writes it, after an optional sign. Returns its end, or NULL. */
const char *read_number(const char *text, int64_t *number);

/* An address, in hexadecimal with or without 0x, that is a whole word. Zero if it is not one. */
uint64_t read_address(const char *text);

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

/* Sums of untrusted numbers wrap, as the machine's do. */
static inline int64_t wrapping_add(int64_t a, uint64_t b)
{
    return (int64_t)((uint64_t)a + b);
}

static inline MemoryOperand memory_at(Register base, int64_t displacement)
{
    return (MemoryOperand){.base = base,
                           .index = NO_REGISTER,
                           .scale = 1,
                           .displacement = displacement,
                           .is_plain = true};
}

/* An effect with a destination, and nothing else yet. */
static inline Effect effect_on(EffectKind kind, Register destination, uint8_t width)
{
    return (Effect){.kind = kind,
                    .destination = destination,
                    .source = NO_REGISTER,
                    .other = NO_REGISTER,
                    .width = width};
}

static inline bool is_whole_register(const Operand *operand)
{
    return operand->reg != NO_REGISTER && operand->width >= 4;
}

/* Gives the instruction an effect on its first operand, unless that is only part of a register. */
void set_effect(const Statement *statement, Instruction *instruction, EffectKind kind,
                Register source, Register other, int64_t scale, int64_t constant);

/* The same for `left` combined with `right`, if they are a whole register and one or a number. */
void set_combination(const Statement *statement, Instruction *instruction, Operator operation,
                     const Operand *left, const Operand *right);

/* Forms that all machines share. */
Form form_nothing;
Form form_reads;    /* reads all its registers */
Form form_defines;  /* writes its first register, and reads the rest */
Form form_updates;  /* the same, but reads the first as well */
Form form_combines; /* its first register becomes the mnemonic's operation of the next two */
Form form_direct;   /* goes to the address that is its last operand */
Form form_unknown;
