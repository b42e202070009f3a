/* objdump's output as opannotate and perf annotate show it, once their figures are taken off. */
#pragma once

#include "code/code.h"
#include "read/text/passage.h"

enum { LONGEST_INSTRUCTION = 15 };

typedef struct {
    StringId name;
    StringId title;   /* what the text calls an excerpt */
    bool has_offsets; /* in place of addresses, as in perf's browser */
    StringId image;
    ModuleId module; /* set by disassembly_finish() */
    uint64_t address;
    guint first; /* its instructions */
    guint end;
} ShownFunction;

typedef struct {
    InstructionText listed;
    struct {
        const char *file; /* or NULL */
        uint32_t line;    /* or zero */
        const char *text; /* the lines shown above the instruction, or NULL */
    } source;
    bool has_address;
    uint64_t back_target; /* of a jump that is known to go back, or zero */
} ShownInstruction;

typedef struct {
    Passage *passage;
    GArray *functions;
    GArray *instructions;
    StringId image;
    StringId title;    /* of the next excerpt */
    Machine machine;   /* set by disassembly_finish() */
    bool is_open;      /* the last function takes more instructions */
    bool at_gap;       /* something is left out before the next instruction */
    uint64_t next;     /* the address after the last instruction, if its bytes were shown */
    GString *source;   /* the lines since the last instruction */
    Location position; /* its file and line are those of the next instruction */
    bool position_lasts;
    bool needs_names; /* so that what an excerpt does not show can count for its function */
} Disassembly;

void disassembly_init(Disassembly *disassembly, Passage *passage);
void disassembly_clear(Disassembly *disassembly);

/* "00001560 <name>:", with whatever follows left in `rest`. */
bool split_function_heading(const char *text, uint64_t *address, Word *name, const char **rest);

/* "1560: mov %rsi,%rax". */
bool split_instruction(const char *text, uint64_t *address, const char **rest);

/* The same, but not a label in the source such as "bad:". */
bool is_surely_instruction(const char *text);

/* Whether `next`, which has no figures before it, is the rest of the listed `text`. */
bool listed_text_continues(const char *row, const char *text, const Line *next);

/* An empty name stands for an excerpt, which disassembly_finish() names if it can. */
void disassembly_begin_function(Disassembly *disassembly, Word name, uint64_t address);

/* Takes an instruction, a line of source or a banner. Returns whether it added an instruction. */
bool disassembly_take(Disassembly *disassembly, const char *text, bool has_figures);

/* For perf's browser, where the reader tells the two apart. `offset` may be NULL. */
void disassembly_take_code(Disassembly *disassembly, const char *code, const uint64_t *offset,
                           uint64_t back_target);
void disassembly_take_source(Disassembly *disassembly, const char *text);

/* Fills in the profile's listings. */
void disassembly_finish(Disassembly *disassembly);

/* Of one of a function's instructions, or of the function alone for NULL. */
Location disassembly_location(Disassembly *disassembly, const ShownFunction *function,
                              const ShownInstruction *instruction);
