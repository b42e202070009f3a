/* Other threads that use an instruction's lines while it does, so that the lines change hands. */
#pragma once

#include "causes/uses.h"

/* Shares are of the instruction's samples. */
typedef struct {
    double samples;         /* of the rivals */
    double share;           /* on their lines, as far as so few samples could account for it */
    double possible_share;  /* the same, with those that may have come just before or after */
    double certain_share;   /* the same, by a stricter account */
    double same_byte_share; /* that rivals on the very same bytes account for */
    uint32_t threads;
    const char *code; /* the function that has most of their samples; or NULL */
    bool write;

    double frequented_share; /* on lines that other threads use at all */
    double rewritten_share;  /* on lines that the thread was itself seen to write */
    bool has_company;        /* some other thread could have written them */
} Rivals;

Rivals rivals_of(const UseIndex *index, Images *images, UseList uses);
