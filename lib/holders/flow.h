/*
 * Where in one function each lock is held: after its acquire, and on a way to its release. Asking
 * for both leaves out the way of a try that failed, and what seems to follow a call that never
 * returns.
 */
#pragma once

#include "holders/operations.h"

/* A bit for each of a function's takes. */
typedef uint64_t Takes;

enum { MOST_TAKES = 63 };

/* Among what is yet to be released: a lock that the function was called with. */
#define CALLERS_LOCK ((Takes)1 << MOST_TAKES)

typedef struct {
    LockOperation operation;
    uint32_t at;
    Takes own;      /* its bit, if it is a take */
    Takes same;     /* the takes of its lock */
    bool is_passed; /* it is left for the caller to undo, or undoes what the caller did */
    bool is_paired; /* on some way, the function itself has the other end of its section */
    bool is_always; /* no way through the function avoids it or its like */
} FlowStep;

typedef struct {
    const Function *function;
    GArray *steps; /* FlowStep, in order of address; at one call, releases come first */
    const FlowStep *takes[MOST_TAKES];
    /* For each instruction: */
    Takes *taken;  /* before it */
    Takes *free;   /* before it: those that some way has released, or never taken */
    Takes *needed; /* after it: those whose release may follow */
} LockFlow;

/* Takes `steps`, which have `operation` and `at`. NULL if no lock's operation is among them. */
LockFlow *lock_flow_new(const Function *function, GArray *steps);
void lock_flow_free(LockFlow *flow);

typedef struct {
    const FlowStep *steps;
    size_t count;
} FlowSteps;

/* Those of one instruction. */
FlowSteps lock_flow_steps_at(const LockFlow *flow, uint32_t at);

static inline bool flow_step_releases(const FlowStep *step)
{
    return step->operation.effect == SECTION_END;
}

static inline const FlowStep *lock_flow_first(const LockFlow *flow, Takes takes)
{
    return flow->takes[__builtin_ctzll(takes)];
}
