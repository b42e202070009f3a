/* Why an access is slow, from the addresses in its samples. docs/causes.md gives the rule. */
#pragma once

#include "blame/blame.h"

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_SPREAD,     /* over more memory than a core's caches hold */
    CAUSE_SHARED,     /* on lines that another thread writes */
    CAUSE_COMPACT,    /* on a few lines, with no writer in sight */
    CAUSE_SEQUENTIAL, /* over many lines, in order */
} CauseKind;

/* Empty if unknown. */
const char *cause_name(CauseKind kind);

/* What decided a cause, or stood in the way of one. */
typedef enum {
    GROUND_NONE, /* the instruction accesses no memory */
    GROUND_NO_REGISTERS,
    GROUND_ADDRESS_LOST,
    GROUND_FEW_SAMPLES,
    GROUND_JUST_TOUCHED, /* an earlier instruction has had to wait for the same line */
    GROUND_LEVELS,
    GROUND_RIVALS,
    GROUND_CHANGES,
    GROUND_FOOTPRINT,
    GROUND_ORDER,
    GROUND_VALUES,
} Ground;

typedef struct {
    CauseKind kind;
    Ground ground;
    bool is_proof;        /* that the access is slow itself, whatever came before it */
    bool should_be_quick; /* it is compact, and neither atomic nor a link in a chain of itself */
    double samples;
    double share;         /* of those, that bears the ground out */
    double faulted_share; /* that follow a page fault */

    uint64_t bytes; /* of memory that the samples range over; for all but compact, at least */

    uint32_t rival_threads;
    const char *rival_code; /* the function in which most of their samples are; or NULL */
    bool rivals_write;      /* else they read what this instruction writes */
    bool is_false_sharing;  /* they use other bytes of the line */
} Cause;

/* The share of an access's samples from which page faults are part of why it is slow. */
#define NOTABLE_FAULTS 0.1

typedef struct Causes Causes;

Causes *causes_new(const Profile *profile, Images *images, Blame *blame);
void causes_free(Causes *causes);

/* It rests on all of the profile's samples that are blamed on the suspect's instruction. */
Cause cause_of(Causes *causes, const Suspect *suspect);
