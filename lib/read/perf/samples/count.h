/* The second pass: from decoded records to a profile's counts and its threads' history. */
#pragma once

#include "read/perf/processes/tasks.h"
#include "read/perf/samples/code_view.h"
#include "read/perf/samples/waits.h"

/* What all counting threads share. */
typedef struct {
    const Recording *recording;
    const Tasks *tasks;
    TimeSpan window;
    CodeView code;
    SwitchPlan switches;
    bool wants_moments;
} CountPlan;

/* How the count of a record depends on those before it. */
typedef enum {
    DEPENDS_NOT,
    DEPENDS_A_LITTLE, /* any division of the file will do, but each gives a result of its own */
    DEPENDS_WHOLLY,   /* one counter must see them all */
} Dependence;

Dependence count_dependence(const CountPlan *plan, uint64_t samples);

typedef struct Counter Counter;

/* `profile` is the recording's, or a copy of it with the same ids. It is to read `size` bytes. */
Counter *counter_new(const CountPlan *plan, Profile *profile, History *history, uint64_t size);

void counter_read(Counter *counter, const FileRange *range);

typedef struct {
    uint64_t samples;  /* damaged, or of no known event */
    uint64_t switches; /* samples of sched_switch whose layout is not known */
} Unreadable;

/* Frees the counter. */
Unreadable counter_finish(Counter *counter);
