/* Decoded instructions, the same for every architecture and for bytes and text alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MACHINE_UNKNOWN,
    MACHINE_X86_64,
    MACHINE_I386,
    MACHINE_AARCH64,
    MACHINE_PPC64,
} Machine;

static inline bool machine_is_x86(Machine machine)
{
    return machine == MACHINE_X86_64 || machine == MACHINE_I386;
}

typedef enum {
    SYNTAX_ATT,
    SYNTAX_INTEL,
} Syntax;

/* From a name as uname, objdump ("elf64-x86-64") or oprofile ("ppc64/power8") gives it. */
Machine machine_from_name(const char *name);

typedef enum __attribute__((packed)) {
    KIND_OTHER,
    KIND_LOAD,
    KIND_STORE,
    KIND_ATOMIC,
    KIND_FENCE,
    KIND_DIVIDE,
    KIND_PAUSE,
    KIND_STRING,
} InstructionKind;

const char *instruction_kind_name(InstructionKind kind);

typedef enum __attribute__((packed)) {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_STOP,    /* a trap: nothing follows */
    FLOW_UNKNOWN, /* bytes that could not be decoded */
} Flow;

/*
 * General registers go by their DWARF numbers, all below MOST_REGISTERS. The exceptions are POWER's
 * link and count registers. A zero register is NO_REGISTER.
 */
typedef int8_t Register;
enum { NO_REGISTER = -1, PPC_LINK_REGISTER = 32, PPC_COUNT_REGISTER = 33, MOST_REGISTERS = 34 };

static inline uint64_t register_bit(Register reg)
{
    return reg == NO_REGISTER ? 0 : UINT64_C(1) << reg;
}

/* The conventions of a machine's Linux ABI. What it lacks is NO_REGISTER. */
typedef struct {
    uint8_t pointer_size;
    uint8_t register_count; /* those below it are general registers */
    Register stack_pointer;
    Register frame_pointer;
    Register link_register;
    Register thread_pointer;
    Register table_pointer; /* POWER's TOC */
    Register result;
    uint8_t argument_count;
    Register arguments[8];
    uint64_t caller_saved;
} MachineFacts;

const MachineFacts *machine_facts(Machine machine);

/* The register that says which system call is made, and whether a number there is futex(2)'s. */
Register system_call_register(Machine machine);
bool system_call_is_futex(Machine machine, int64_t number);

/*
 * base + index * scale + displacement, with the registers as they are before the instruction.
 * A pc-relative address has only a link-time displacement. Push and pop are accesses with a step.
 */
typedef struct {
    int64_t displacement;
    int16_t step; /* what the instruction then adds to the base register */
    Register base;
    Register index;
    uint8_t scale;
    uint8_t size; /* of the access in bytes (both halves of a pair), or zero if unknown */
    bool reads : 1;
    bool writes : 1;
    bool is_plain : 1; /* the sum is the whole address: no segment, vector or extended index */
    bool has_narrow_index : 1; /* not plain only because the index is extended from 32 bits */
} MemoryOperand;

typedef enum __attribute__((packed)) {
    EFFECT_OTHER,
    /*
     * destination = source + other * scale + constant, where either register may be absent. That
     * is every copy, constant, address computation, addition, subtraction, and shift or
     * multiplication by a constant.
     */
    EFFECT_SUM,
    EFFECT_MASK,       /* destination = source & constant */
    EFFECT_SELECT,     /* destination = source or other; an absent one is zero */
    EFFECT_LOAD,       /* destination = memory; in a pair, `other` = the second half */
    EFFECT_ADD_LOADED, /* destination = source + memory */
    EFFECT_STORE,      /* memory = source, or no general register; `other` as for a load */
    EFFECT_EXCHANGE,   /* memory = source and destination = old memory; or the two registers swap */
    EFFECT_COMPARE,    /* source, or memory if it is absent, is compared with constant */
    EFFECT_COMBINE,    /* destination = source OPERATION other, or constant if that is absent */
    EFFECT_GO,         /* an indirect jump or call goes to source, or to memory if it is absent */
} EffectKind;

typedef enum __attribute__((packed)) {
    OPERATOR_ADD,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_ROTATE_LEFT,
    OPERATOR_MULTIPLY,
    OPERATOR_MULTIPLY_HIGH, /* the upper half of the product */
    OPERATOR_REMAINDER,
} Operator;

/* What is known of the values that an instruction writes. The rest of `writes` is unknown. */
typedef struct {
    int64_t constant;
    int32_t scale;
    EffectKind kind;
    Operator operation;
    Register destination;
    Register source;
    Register other;
    uint8_t width;  /* the bytes of the value that count; those above are only an extension */
    uint8_t bits;   /* if set, only so many count: of `other` in a sum, else of the result */
    bool is_signed; /* a narrow value, or a narrow `other`, is extended by its sign */
} Effect;

typedef enum {
    TRAIT_PADDING = 1 << 0,  /* does nothing */
    TRAIT_COMPARE = 1 << 1,  /* only sets flags */
    TRAIT_PREFETCH = 1 << 2, /* a load whose value goes nowhere */
    TRAIT_SYSCALL = 1 << 3,
    TRAIT_LOAD_RESERVED = 1 << 4, /* these two are of KIND_ATOMIC */
    TRAIT_STORE_CONDITIONAL = 1 << 5,
    TRAIT_COMPARE_AND_SWAP = 1 << 6,
    TRAIT_DRAINS_STORES = 1 << 7, /* a fence that waits for earlier stores */
    TRAIT_INDIRECT = 1 << 8,      /* a jump or call through a register or memory */
    TRAIT_RETURNS = 1 << 9,       /* a return, or a branch that returns when it is taken */
    TRAIT_PC_RELATIVE = 1 << 10,  /* its displacement or constant came from its own address */
    TRAIT_THREAD_LOCAL = 1 << 11, /* an access through fs or gs */
    TRAIT_FUSES = 1 << 12,        /* Intel cores run it as one with a branch that follows */
    TRAIT_ADDRESS_PAGE = 1 << 13, /* adrp, addis or lis: a later instruction adds the rest */
} Traits;

typedef struct {
    uint64_t address;
    uint64_t target;  /* of a direct branch, jump or call, else zero */
    const char *text; /* mnemonic and operands; AT&T syntax on x86, unless it was listed so */
    uint64_t reads;   /* a bit for each general register; a call's arguments are not among them */
    uint64_t writes;  /* a call writes all that the callee need not save */
    MemoryOperand memory; /* neither reads nor writes if there is no access */
    Effect effect;
    uint32_t index; /* in its function */
    InstructionKind kind;
    Flow flow;
    uint16_t traits;
    uint8_t size;   /* zero if a listing does not show it */
    bool after_gap; /* a listing leaves something out just before it */
} Instruction;

static inline bool instruction_accesses_memory(const Instruction *instruction)
{
    return instruction->memory.reads || instruction->memory.writes;
}

/* Whether the instruction only copies effect.source, or its low bytes, to effect.destination. */
static inline bool instruction_is_copy(const Instruction *instruction)
{
    const Effect *effect = &instruction->effect;
    return effect->kind == EFFECT_SUM && effect->source != NO_REGISTER &&
           effect->other == NO_REGISTER && !effect->constant;
}

/* Some of a function's instructions, by index, in rising order. */
typedef struct {
    const uint32_t *all; /* or NULL, where there is no more than `only` */
    uint32_t count;
    uint32_t only;
} Indexes;

static inline uint32_t indexes_at(Indexes list, uint32_t position)
{
    return list.all ? list.all[position] : list.only;
}

/* A call, or a jump or branch, direct or through a table, to somewhere outside the function. */
typedef struct {
    uint64_t target;
    uint32_t from;
} Exit;

typedef struct FlowGraph FlowGraph;
typedef struct TextPool TextPool;

/* Holds the disassemblers. For one thread at a time. */
typedef struct Decoder Decoder;

/* Where decoding gets the bytes at a link-time address: the code, and its jump tables. */
typedef struct {
    Machine machine;
    bool big_endian;
    /* NULL unless all `size` bytes are there. They stay valid. */
    const uint8_t *(*bytes_at)(void *data, uint64_t address, size_t size);
    void *data;
} CodeSource;

/*
 * What is known of an instruction before it is decoded. Few of a program's instructions are near a
 * sample, so the common ones wait until they are asked for: moves, arithmetic, direct jumps and
 * calls. None of those is atomic, a pause or padding.
 */
typedef struct {
    uint32_t offset : 24; /* into the function's bytes */
    uint32_t size : 4;
    uint32_t flow : 4;
    uint32_t decoded : 28; /* one more than its place among those; zero while it waits */
    uint32_t is_common : 1;
    uint32_t spares_frame_pointer : 1; /* it is sure not to write that register */
    uint32_t falls_through : 1;        /* these two are for the flow graph */
    uint32_t is_target : 1;
} Outline;

/* One stretch of code, in address order, with its flow graph. */
typedef struct {
    Machine machine;
    uint32_t count;
    Outline *outlines;
    GPtrArray *decoded;
    uint32_t local_entry;    /* on POWER, where calls from the same module enter; else zero */
    uint64_t table_address;  /* on POWER, the TOC that the function sets up, or zero */
    bool uses_frame_pointer; /* that register points at its frame, and has no other use */
    bool may_spin;           /* it has an atomic instruction, a pause, or a loop that polls */
    FlowGraph *graph;
    TextPool *texts;
    /* A listing has none of these. */
    Decoder *decoder; /* for the instructions that wait; it may be swapped for another */
    const uint8_t *bytes;
    uint64_t address;
} Function;

const Instruction *function_decode_common(const Function *function, uint32_t index);

/* It lasts as long as the function. Asking may use the function's decoder. */
static inline const Instruction *function_instruction(const Function *function, uint32_t index)
{
    uint32_t decoded = function->outlines[index].decoded;
    return decoded ? function->decoded->pdata[decoded - 1]
                   : function_decode_common(function, index);
}

/* These decode nothing, and so suit a pass over a whole function. */

static inline const Instruction *function_uncommon(const Function *function, uint32_t index)
{
    return function->outlines[index].is_common ? NULL : function_instruction(function, index);
}

static inline Flow function_flow(const Function *function, uint32_t index)
{
    return function->outlines[index].flow;
}

static inline uint64_t function_address(const Function *function, uint32_t index)
{
    return function->bytes ? function->address + function->outlines[index].offset
                           : function_instruction(function, index)->address;
}

uint64_t function_target(const Function *function, uint32_t index);

static inline bool function_has(const Function *function, const Instruction *instruction)
{
    return instruction->index < function->count && function->outlines[instruction->index].decoded &&
           function_instruction(function, instruction->index) == instruction;
}

/*
 * The flow graph, within the function. A call leads to the instruction after it. Jump tables are
 * followed; nothing leads out of padding or undecodable bytes that are never reached, or over a
 * gap.
 */
Indexes function_predecessors(const Function *function, uint32_t index);
Indexes function_successors(const Function *function, uint32_t index);

static inline bool function_has_predecessors(const Function *function, uint32_t index)
{
    return function->outlines[index].is_target ||
           (index && function->outlines[index - 1].falls_through);
}

static inline bool function_has_edge(const Function *function, uint32_t from, uint32_t to)
{
    Indexes before = function_predecessors(function, to);
    for (uint32_t i = 0; i < before.count; i++)
        if (indexes_at(before, i) == from)
            return true;
    return false;
}

Indexes function_returns(const Function *function);

/* The indirect jumps whose targets are unknown: tail calls, computed gotos, tables in a listing. */
Indexes function_blind_jumps(const Function *function);

/* In order of target. */
const Exit *function_exits(const Function *function, uint32_t *count);

/* In their order. An indirect one has the target zero. */
const Exit *function_calls(const Function *function, uint32_t *count);

/*
 * For each instruction, the registers whose values differ between the ways to it. It is NULL until
 * someone works that out and leaves it here, and is freed with the function.
 */
uint64_t **function_merges(const Function *function);

/* Whether a register is the stack pointer, or a frame pointer that the function keeps. */
static inline bool function_is_frame_base(const Function *function, Register reg)
{
    const MachineFacts *facts = machine_facts(function->machine);
    return reg != NO_REGISTER && (reg == facts->stack_pointer ||
                                  (reg == facts->frame_pointer && function->uses_frame_pointer));
}

/* Whether an access is to a fixed place in the function's frame. */
static inline bool function_is_stack_slot(const Function *function, const MemoryOperand *memory)
{
    return memory->index == NO_REGISTER && function_is_frame_base(function, memory->base);
}

/* An instruction as a listing shows it. */
typedef struct {
    uint64_t address;
    const char *text;
    bool after_gap;
} InstructionText;

Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* NULL if the bytes are missing or the machine is not supported. It keeps using `decoder`. */
Function *function_decode(Decoder *decoder, const CodeSource *source, uint64_t address,
                          uint64_t size);

/*
 * From texts in address order, which are copied. With MACHINE_UNKNOWN the machine is told from the
 * texts; if it cannot be, all are FLOW_UNKNOWN. A prefix on a line of its own joins the next line.
 */
Function *function_parse(Machine machine, const InstructionText *texts, size_t count);

void function_free(Function *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Function, function_free)

/* The index of the instruction that holds `address`; the function's count if none does. */
uint32_t function_index_at(const Function *function, uint64_t address);

/* That instruction itself, or NULL. */
const Instruction *function_instruction_at(const Function *function, uint64_t address);

/* A decoded instruction's text in the given syntax, to be freed. */
char *instruction_format(Decoder *decoder, const CodeSource *source, const Instruction *instruction,
                         Syntax syntax);

/*
 * The text without what changes when code only moves or gets other registers, to be freed.
 * Instructions of two builds correspond when their shapes are equal.
 */
char *instruction_shape(Machine machine, const Instruction *instruction);

/* The target of the direct call that returns to `address`, or zero. It decodes nothing else. */
uint64_t call_target_before(const CodeSource *source, uint64_t address);
