/* Functions that take or release the lock that their caller points to, and do no more with it. */
#pragma once

#include "locks/lock_code.h"

typedef struct {
    Phase phase;          /* PHASE_NONE unless it is such a function */
    int32_t offset;       /* from its first argument to the lock */
    const Family *family; /* if the catalogue lists it or what it wraps */
} LockFunction;

typedef struct Wrappers Wrappers;

Wrappers *wrappers_new(const Catalogue *catalogue, LockCodes *codes);
void wrappers_free(Wrappers *wrappers);

/* One of the catalogue's, a lock's own by its code, or a wrapper of those. `symbol` may be NULL. */
LockFunction lock_function_of(Wrappers *wrappers, Image *image, const Symbol *symbol);

/* The same for what an instruction calls, or jumps to in another function. */
LockFunction lock_function_called(Wrappers *wrappers, Image *image, const Function *function,
                                  const Instruction *instruction);
