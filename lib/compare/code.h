/* A function's code in two builds, and whether it changed or only moved. */
#pragma once

#include "compare/builds.h"
#include "compare/rows.h"

typedef struct {
    Image *image;
    const Instruction *instruction;
    uint32_t target; /* where it branches to in its part, in steps from one; or zero */
} Step;

/* A function's parts in a row. Padding depends on the address, so it makes no steps. */
typedef struct {
    GArray *steps;
    GArray *shapes;         /* for each step a StringId, equal for like instructions */
    GHashTable *by_address; /* steps from one; padding counts with the step before it */
    bool has_gaps;          /* some of the code cannot be had */
} Body;

/* Of the baseline and a variant, made so that their shapes can be compared. */
typedef struct {
    Body sides[2];
} Bodies;

/* The parts are those of build_parts(), and may be NULL. */
Bodies bodies_of(const Inputs *inputs, const GArray *base, const GArray *other);
void bodies_clear(Bodies *bodies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bodies, bodies_clear)

typedef enum { CODE_UNKNOWN, CODE_SAME, CODE_MOVED, CODE_CHANGED } CodeChange;

/* Of the function that a row is about. It decodes code, so ask only for the rows that you need. */
CodeChange code_change(const Builds *builds, const Row *row, size_t variant);
