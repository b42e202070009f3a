/* The figures of perf annotate, which are each of one function, as the counts of a profile. */
#pragma once

#include "read/text/disassembly.h"

typedef enum { IN_PERCENT, IN_SAMPLES, IN_PERIOD } ShareUnit;

/* The figures that add up to 100%: those under one heading, or of one excerpt. */
typedef struct {
    guint first_figure;
    uint64_t samples; /* of its first event, or zero */
    StringId event;   /* or a group of events */
} ShareSection;

typedef struct {
    guint function;
    guint instruction;
    guint column;
    Decimal value;
} ShareFigure;

typedef struct {
    ShareUnit unit;
    bool is_global; /* the percentages are of the whole profile */
    GArray *sections;
    GArray *figures;
} Shares;

/* Once the disassembly is finished. */
void shares_add_to_profile(const Shares *shares, Disassembly *disassembly);
