/* The sweep's directory, which docs/sweep.md describes. Each change survives a crash whole or not
 * at all. */
#pragma once

#include "plan.h"

#include <stdio.h>

/* The files of the run in hand. */
typedef enum {
    SCRATCH_OUTPUT,
    SCRATCH_RECORDING,
    SCRATCH_PACK,
    SCRATCH_STATUS,  /* the exit status of a command that perf runs */
    SCRATCH_CHATTER, /* the output of anything but the measured command */
    SCRATCHES,
} Scratch;

typedef struct {
    const char *name; /* as the user gave it */
    char *root;
    char *partial;
    char *workspace;
    char *scratch[SCRATCHES];
    int lock;
    FILE *log;
    GKeyFile *description;
    unsigned seed;
} Store;

/*
 * Makes and locks the directory, once anything that a killed sweep started has ended. Fails if it
 * holds anything but this plan's sweep.
 */
bool store_open(Store *store, const Plan *plan, GError **error);

/* Writes sweep.ini, which commits the directory to the plan. */
bool store_begin(Store *store, GError **error);

void store_close(Store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Store, store_close)

void store_clear_scratch(const Store *store);
/* The first line of the chatter that says anything, or "". */
char *store_chatter(const Store *store);

/* As the user would write it: "DIR/base/clients=8/run-01". */
char *store_run_name(const Store *store, const Benchmark *benchmark, unsigned run);
bool store_has_run(const Store *store, const Benchmark *benchmark, unsigned run);

/* These turn the scratch files into a finished run, or a failed one. */
bool store_keep_run(const Store *store, const Benchmark *benchmark, unsigned run, GError **error);
bool store_keep_failure(const Store *store, const Benchmark *benchmark, unsigned run,
                        const char *reason, GError **error);

/* A conclude or cleanup step is owed from before what it undoes starts, until it has run. */
bool store_owe(const Store *store, Step step, const Benchmark *benchmark, GError **error);
void store_settle(const Store *store, Step step);
/* The benchmark whose step is owed, or NULL. */
const Benchmark *store_owed(const Store *store, const Plan *plan, Step step);

/* Fails if the disk is full. A command seldom notices that, and leaves its output short. */
bool store_check_room(const Store *store, GError **error);
