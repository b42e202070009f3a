/* The critical sections of functions, with the locks that their callees leave taken or released. */
#pragma once

#include "holders/flow.h"
#include "locks/stack_walk.h"

typedef struct Sections Sections;

/* The walker knows the functions of the profile that `images` has. */
Sections *sections_new(Walker *walker, Images *images);
void sections_free(Sections *sections);

/* NULL for a function that does nothing with locks, or that is a lock's own. */
const LockFlow *sections_of(Sections *sections, Image *image, const Symbol *symbol);

/* For reading more of a function. `function` is NULL if it has no code. */
Body sections_body(Sections *sections, Image *image, const Symbol *symbol);
