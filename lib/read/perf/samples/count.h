/* The second pass: from decoded records to a profile's counts and spells. */
#pragma once

#include "read/perf/processes/tasks.h"
#include "read/perf/samples/code_view.h"
#include "read/perf/samples/switches.h"

/* What all counting threads share. */
typedef struct {
    const Recording *recording;
    const Tasks *tasks;
    TimeSpan window;
    CodeView code;
    SwitchPlan switches;
} CountPlan;

/* Whether records depend on earlier ones, so that one counter must see them all. */
bool count_needs_all(const CountPlan *plan, uint64_t samples);

typedef struct Counter Counter;

/* `profile` is the recording's, or a copy of it with the same ids. It is to read `size` bytes. */
Counter *counter_new(const CountPlan *plan, Profile *profile, uint64_t size);

void counter_read(Counter *counter, const FileRange *range);

/* Frees the counter, and returns how many samples were damaged or of no known event. */
uint64_t counter_finish(Counter *counter);
