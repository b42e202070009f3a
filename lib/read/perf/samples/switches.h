/* Time off the CPU: each wait runs from a thread's switch out to its next switch in. */
#pragma once

#include "read/perf/samples/stacks.h"
#include "read/perf/scan.h"

typedef enum {
    STEP_SAMPLE,
    STEP_USER_STACK,
    STEP_LEAVING, /* the sample of a thread that is about to be switched out */
    STEP_ASLEEP,
    STEP_PREEMPTED,
    STEP_IN,
    STEP_EXIT,
    STEP_BIRTH,
} StepKind;

/* Something that a thread did, which only makes sense in order of time. */
typedef struct {
    uint64_t time;
    StepKind kind;
    int32_t tid;
    uint64_t cookie;
    union {
        struct {
            Count sample;
            bool in_user_mode;
            bool is_deferred; /* its user stack comes later, with the same cookie */
        };
        DeferredStack stack;
    };
} Step;

typedef struct {
    enum { WAITS_UNRECORDED, WAITS_FROM_RECORDS, WAITS_FROM_TRACEPOINT } source;
    TimeSpan window;
    uint64_t end; /* of the recording */
} WaitPlan;

/* Where waits can only be told by thread, this makes the recording's profile keep threads. */
WaitPlan waits_plan(Recording *recording, const Survey *survey, TimeSpan window);

/* Whether an event's samples are taken as a thread leaves the CPU. */
bool attr_marks_switches(const Attr *attr, const Profile *profile);

/* What the sched_switch tracepoint says. */
typedef struct {
    int32_t leaves;
    StepKind how;
    int32_t arrives;
} Switch;

bool switch_parse(Cursor raw, Switch *traced);

typedef struct Waits Waits;

Waits *waits_new(const WaitPlan *plan, Profile *profile);
void waits_free(Waits *waits);

/* Takes steps in order of time. True if this one ends a wait, which is then a STEP_SAMPLE. */
bool waits_take(Waits *waits, const Step *step, Step *wait);

/* For each sample of a thread on a CPU, in any order. */
void waits_note_running(Waits *waits, int32_t tid, uint64_t time);

/* Gives the waits that outlast the recording, one at each call. */
bool waits_take_unfinished(Waits *waits, Step *wait);

/* Warns of the waits that could not be measured. */
void waits_report(const Waits *waits);
