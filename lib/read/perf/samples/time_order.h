/*
 * The few things that need time order: switches, and samples whose user stack comes in a later
 * record. Each CPU's records are in order, but a thread's are not once it moves, so these are
 * queued and handed on a round later.
 */
#pragma once

#include "profile/spells.h"
#include "read/perf/samples/stacks.h"
#include "read/perf/samples/switches.h"

/* Something that a thread did, in the ids of a profile. */
typedef struct {
    enum {
        STEP_COUNT,   /* a sample to be counted */
        STEP_LEAVING, /* the sample of a thread that is about to be switched out */
        STEP_MARKER,  /* that of one that may be about to sleep */
        STEP_WAKING,  /* that of one that wakes another */
        STEP_SWITCH,
        STEP_USER_STACK,
    } kind;
    int32_t tid;
    uint64_t time;
    uint64_t cookie; /* ties a deferred sample to its user stack */
    union {
        struct {
            Count count;
            bool in_user_mode;
            bool is_deferred;
            Tick tick; /* of one to be counted */
        } sample;
        struct {
            Switch change;
            ThreadId thread;
        };
        DeferredStack stack;
    };
} Step;

typedef struct TimeOrder TimeOrder;

/* Counts go on to `profile` and switches to `switches`, each with its whole stack. */
TimeOrder *time_order_new(Profile *profile, StackReader *stacks, SwitchTracker *switches);
void time_order_free(TimeOrder *order);

void time_order_add(TimeOrder *order, const Step *step);
void time_order_end_round(TimeOrder *order);
void time_order_finish(TimeOrder *order);
