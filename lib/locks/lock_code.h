/* Which instructions of a function are a lock's, and which word of memory each is about. */
#pragma once

#include "locks/catalogue.h"
#include "read/read.h"

typedef struct {
    /* The word in the registers on either side; in the image, it is still a link-time address. */
    AddressSum before, after;
    uint32_t anchor;     /* the instruction that touches the word, if `has_word` */
    int16_t word_offset; /* from what this instruction touches, if `touches_lock` */
    Phase phase;
    bool has_word;
    bool touches_lock;
} LockStep;

typedef struct {
    const Function *function; /* or NULL */
    LockStep *steps;          /* one for each instruction; NULL if it has no lock's */
    bool is_own;              /* it works on a lock that its caller chooses */
    int32_t word_offset;      /* then how far that lock's word is from the argument */
} LockCode;

typedef struct LockCodes LockCodes;

LockCodes *lock_codes_new(const Catalogue *catalogue);
void lock_codes_free(LockCodes *codes);

/* Never NULL, though `symbol` may be. The answer lasts as long as `codes`. */
const LockCode *lock_code_of(LockCodes *codes, Image *image, const Symbol *symbol);

/* The steps of a function, to be freed. `image` names its callees, and may be NULL. */
LockCode lock_code_find(const Catalogue *catalogue, Image *image, const char *name,
                        const Function *function);

/* The step of a call that backs off within a spin loop, if the function has one; else NULL. */
const LockStep *lock_code_back_off(const LockCode *code);

static inline Phase lock_code_phase(const LockCode *code, const Instruction *instruction)
{
    return code->steps && instruction ? code->steps[instruction->index].phase : PHASE_NONE;
}
