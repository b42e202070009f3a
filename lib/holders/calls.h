/* The calls in a function that may take or release a lock, as far as their callees' names tell. */
#pragma once

#include "holders/operations.h"
#include "locks/stack_walk.h"

enum { SMALL_RELEASER = 256 }; /* bytes, of a function that may release a lock by a plain store */

typedef struct {
    const Symbol *callee;
    uint32_t at;
    enum { CALL_LISTED, CALL_NAMED, CALL_TO_READ } kind; /* what says what the callee does */
    Hint hint;
    unsigned layers; /* that reading it uses up */
} Call;

typedef struct Calls Calls;

/* The walker knows the functions of the profile that `images` has. */
Calls *calls_new(Walker *walker, Images *images);
void calls_free(Calls *calls);

/* Its Calls, in order. They last as long as `calls`. */
const GArray *calls_in(Calls *calls, Body *body);

/* The functions of a lasting lock take others to keep their tables, and so do not count here. */
bool calls_is_locks_own(Calls *calls, const Symbol *symbol);

bool symbol_is_import(const Symbol *symbol);
