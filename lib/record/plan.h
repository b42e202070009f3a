/* How perf is to record a process and its descendants, and what is learned of them meanwhile. */
#pragma once

#include "events/events.h"
#include "record/probes.h"

typedef struct Plan Plan;

/* Zero leaves either to the plan. */
typedef struct {
    unsigned frequency;
    unsigned stack_size; /* bytes that each sample copies, even of a program with frame pointers */
} Sampling;

/* `pid` is zero if the process cannot be looked at. Fails if this user may record nothing. */
Plan *plan_new(const Abilities *abilities, int pid, Sampling asked, GError **error);
void plan_free(Plan *plan);

/* Options for perf record, then NULL. They last until the plan is reduced. */
const char *const *plan_options(const Plan *plan);

/* Asks for less, after perf has refused. False if nothing is left to give up. */
bool plan_reduce(Plan *plan);

/* For each process, as often as is convenient while it runs. */
void plan_observe(Plan *plan, int pid);

/* What the recording will not show, and why; or "". Observing may add to it. */
const char *plan_unseen(Plan *plan);

/* The paths of the binaries that were seen and are not the system's, with commas between. */
const char *plan_binaries(const Plan *plan);

/* Adds the notes to a finished recording. `figures` may be NULL. Times are CLOCK_MONOTONIC's. */
bool plan_finish(Plan *plan, const char *path, const char *figures, uint64_t start, uint64_t end,
                 GError **error);
