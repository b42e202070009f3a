/* A function's code as one sequence, though the compiler split it into a hot and a cold part. */
#pragma once

#include "image/image.h"

typedef struct {
    const Function *parts[2]; /* in address order; the second may be NULL */
    uint32_t count;
    uint32_t entry;
} Body;

static inline const Instruction *body_instruction(const Body *body, uint32_t index)
{
    uint32_t first = body->parts[0]->count;
    return index < first ? function_instruction(body->parts[0], index)
                         : function_instruction(body->parts[1], index - first);
}

/* The first instruction at `address` or above; the count if there is none. */
static inline uint32_t body_index_from(const Body *body, uint64_t address)
{
    uint32_t low = 0, high = body->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (body_instruction(body, middle)->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
