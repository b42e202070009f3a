/*
 * The few things that need time order: switches, and the samples that tell of waits and holders.
 * Each CPU's records are in order, but a thread's are not once it moves. So each thread's steps are
 * kept in runs that are in order, at a few bytes a step, and its runs are merged at the end.
 */
#pragma once

#include "read/perf/format/decode.h"

typedef enum {
    /* Before these, each SwitchKind stands for such a switch. */
    STEP_LEAVING = SWITCH_BIRTH + 1, /* the sample of a thread that is about to be switched out */
    STEP_MARKER,                     /* that of one that may be about to sleep */
    STEP_WAKING,                     /* that of one that wakes another */
    STEP_SAMPLE,                     /* one of the first event of time */
    STEP_KINDS,
} StepKind;

typedef struct {
    uint64_t time;
    uint64_t value;  /* the channel of a marker or a waking, or the period of a sample */
    uint32_t key;    /* among the profile's `moment_keys`; zero for a switch */
    ThreadId thread; /* if it is zero, that of the step before may come back in its place */
    int32_t cpu;
    uint32_t kind;
} Step;

/* Where a run has got to. */
typedef struct {
    uint64_t time;
    uint32_t *at;
    int32_t cpu;
    ThreadId thread;
    uint64_t value;
} RunPlace;

typedef struct {
    int64_t tid;
    int32_t pid;
    uint64_t last_sampled; /* on a CPU, by a sample that is no step; the caller sets it */
    GArray *runs;          /* where each starts, in order of the file */
    GPtrArray *blocks;
    RunPlace last;
    const uint32_t *end; /* of the last block */
} ThreadHistory;

typedef struct {
    Interner threads; /* ThreadHistory */
    bool has_waits;   /* some thread left the CPU */
} History;

void history_init(History *history);
void history_clear(History *history);

/* Valid until the next call. */
ThreadHistory *history_of(History *history, int32_t pid, int32_t tid);

void history_add(History *history, int32_t pid, int32_t tid, const Step *step);

/* Moves the steps of a later part of the file here, with new ids for their threads and keys. */
void history_take(History *history, History *later, const ThreadId *threads, const uint32_t *keys);

typedef void StepVisitor(void *data, const Step *step);

/* Hands on a thread's steps, by time and then as in the file, and frees them. */
void history_replay(ThreadHistory *thread, StepVisitor *visit, void *data);
