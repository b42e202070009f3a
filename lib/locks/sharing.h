/* Whether threads share a cache line, and whether they mean to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    SHARING_NONE,
    SHARING_UNKNOWN,
    SHARING_TRUE,
    SHARING_FALSE,
} Sharing;

/* Empty if unknown. */
const char *sharing_name(Sharing sharing);

/* The samples of one thread on some bytes of a line. */
typedef struct {
    int32_t tid;
    uint16_t first, end;
    bool writes;
    double samples;
    uint32_t time;     /* any number that rises with it */
    bool hides_writer; /* the bytes are a lock's or were seen to change, sampled writer or not */
} LineUse;

/* It puts the uses in another order. */
Sharing sharing_of(LineUse *uses, size_t count);
