/* Moving each sample from where it landed to the instruction that it waited for. */
#pragma once

#include "image/callers.h"

/* Best first. */
typedef enum {
    CONFIDENCE_EXACT,
    CONFIDENCE_HIGH,
    CONFIDENCE_LOW,
} Confidence;

const char *confidence_name(Confidence confidence);

typedef struct {
    const Symbol *symbol; /* in the sample's own image; it may be a caller or a callee */
    const Instruction *instruction;
    InstructionKind kind; /* the instruction's, or KIND_OTHER if it is not what was waited for */
    Confidence confidence;
    const char *doubt; /* why the confidence is low, as a literal phrase; else NULL */
    double share;
    bool may_be_quick; /* the doubt is only that a branch beside it may have taken the time */
} Suspect;

/* The shares add up to one. There are none where the sample's code is unknown. */
typedef struct {
    const Suspect *suspects;
    uint32_t count;
} Suspects;

typedef struct Blame Blame;

Blame *blame_new(const Profile *profile, Images *images, Callers *callers);
void blame_free(Blame *blame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blame, blame_free)

/*
 * Uses the sample's event, location, flags and at most CALLER_DEPTH frames of its stack. Answers
 * are cached, last as long as `blame`, and do not depend on the order of the questions.
 */
Suspects blame_sample(Blame *blame, const SampleKey *sample);

/* Whether the answer for a sample depends on its stack, as it does at a function's entry. */
bool blame_needs_stack(Blame *blame, const SampleKey *sample);

/* Whether samples of time there may be a stall of a function that is no part of theirs. */
bool blame_may_leave_function(Blame *blame, LocationId location);

/* A quick test. If true, all the sample's suspects are in its own symbol. */
bool blame_stays_with_symbol(Blame *blame, const SampleKey *sample);
