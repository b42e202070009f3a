/* What the files about x86-64 and i386 share. */
#pragma once

#include "code/statement.h"

enum { X86_LONGEST = 15 };

/* The registers, as instructions number them. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_R11 = 11 };

Register x86_register(Machine machine, unsigned number);

/* The name of a general register of 4 or 8 bytes. */
const char *x86_register_name(unsigned number, unsigned width);

/* Whether a word, without its %, names a general register. */
bool x86_is_register(const char *word, size_t length);

void x86_read_operands(Statement *statement, Instruction *instruction);

typedef enum {
    X86_LEGACY,
    X86_VEX,
    X86_EVEX,
} X86Scheme;

/* The fields of an instruction's bytes. */
typedef struct {
    X86Scheme scheme;
    uint8_t size;
    uint8_t wait; /* one if an fwait comes first, which objdump joins to an x87 instruction */
    uint8_t map;  /* 0 for one-byte opcodes, then 0f, 0f38, 0f3a */
    uint8_t opcode;
    uint8_t selector; /* the prefix that picks among instructions: 0, 0x66, 0xf3 or 0xf2 */
    uint8_t segment;  /* the prefix for fs or gs, or zero */
    uint8_t modrm;
    uint8_t sib;
    uint8_t rex;      /* W, R, X and B, also where a vector prefix gives them */
    uint8_t reg_high; /* what EVEX adds to the number of the register in ModRM */
    uint8_t third;    /* the vector prefix's own register */
    uint8_t mask;
    uint8_t vector_size;
    uint8_t displacement_size; /* these two end the instruction */
    uint8_t immediate_size;
    uint8_t distance_size; /* the immediate's size if it is a direct jump's or call's, else zero */
    bool zeroing;
    bool broadcast;
    bool short_address; /* there is a 0x67 prefix */
    bool has_modrm;
    int32_t displacement;
    int64_t immediate;
} X86Encoding;

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* Takes apart any instruction, known or not. False if the bytes end before it does. */
bool x86_measure(Machine machine, const uint8_t *bytes, size_t size, X86Encoding *encoding);

/* False unless an x86-64 instruction is common, and so can wait to be decoded. */
bool x86_outline(const uint8_t bytes[X86_LONGEST], Outline *outline);

/* These append the text of an instruction that capstone 4 gets wrong or lacks, or give false. */
bool x86_spell_mistaken(Machine machine, const X86Encoding *encoding, Syntax syntax, GString *text);
bool x86_spell_vector(Machine machine, const X86Encoding *encoding, Syntax syntax, GString *text);

/* capstone 4 shows the vector of indexes of some gathers and scatters as a general register. */
bool x86_lost_vector_index(const X86Encoding *encoding, const char *text);
