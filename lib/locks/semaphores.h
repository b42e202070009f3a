/* A semaphore may be a lock or a signal. The order of the calls in a function tells which. */
#pragma once

#include "image/image.h"
#include "locks/catalogue.h"
#include "locks/references.h"

typedef enum {
    SEMAPHORE_UNPAIRED, /* the function only waits for it, or only posts it */
    SEMAPHORE_LOCK,     /* it posts it, but never before it has waited */
    SEMAPHORE_SIGNAL,
} SemaphoreUse;

/* Of the semaphore that the call at `at` is given. */
SemaphoreUse semaphore_use(const Catalogue *catalogue, Image *image, const Function *function,
                           const Values *values, uint32_t at);
