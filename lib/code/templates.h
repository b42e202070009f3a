/*
 * A cache of decoded instructions, keyed by their bytes. Disassembling one and interpreting its
 * text take over a microsecond, and programs repeat themselves. On x86 an entry is a template: it
 * also serves for instructions that differ only in a target, a displacement or a constant.
 */
#pragma once

#include "base/interner.h"
#include "code/x86.h"

/* One instruction's bytes. */
typedef struct {
    const CodeSource *source;
    uint64_t address;
    const uint8_t *bytes;
    uint8_t size;
    bool is_whole; /* it is not cut short by the end of the function */
    X86Encoding x86;
} Encoded;

/* Of a direct x86 jump or call. */
static inline uint64_t encoded_target(const Encoded *encoded)
{
    uint64_t target = encoded->address + encoded->size + (uint64_t)encoded->x86.immediate;
    return encoded->source->machine == MACHINE_I386 ? (uint32_t)target : target;
}

/* For one machine in one byte order. Cleared as any Interner. */
void templates_init(Interner *templates);

/* False if no template fits. If the instruction needs a text of its own, that goes to `texts`. */
bool templates_apply(const Interner *templates, const Encoded *encoded, GStringChunk *texts,
                     Instruction *instruction);

/* Makes an instruction a template, if it can be one. Its text must outlast the cache. */
void templates_add(Interner *templates, const Encoded *encoded, const Instruction *instruction);
