/* From a stack to the critical sections that its frames are in. */
#pragma once

#include "holders/sections.h"

/* A critical section, and the frame whose function it is in. */
typedef struct {
    const FlowStep *take; /* the lock's first in that function; NULL without a section */
    SectionEffect mode;
    const Frame *frame; /* without an address if a tail call has taken it off the stack */
    size_t outer;       /* the index of the next frame out, in the stack that was asked about */
    bool is_unsure;     /* another way to that place does not hold the lock */
} FrameSection;

/* The name of its function, or of a named one further out. */
const char *frame_section_holder(const FrameSection *section, Frames stack);

typedef struct {
    GArray *held;     /* FrameSection, innermost first */
    GArray *handled;  /* the same for the lock that it is taking or releasing, if any */
    bool is_bounded;  /* that lock's section, the last of those, has both its ends in one frame */
    bool is_spinning; /* the innermost frame of the program is in a spin loop */
} StackSections;

typedef struct StackReading StackReading;

StackReading *stack_reading_new(Walker *walker, Images *images);
void stack_reading_free(StackReading *reading);

/* `blamed` is what the innermost frame waited for, or NULL. It lasts until the next call. */
const StackSections *stack_sections(StackReading *reading, Frames stack, const Instruction *blamed);
