/* The one source of what threads did: the samples, switches and deferred stacks of a recording. */
#pragma once

#include "read/perf/format/sample.h"

typedef enum {
    SWITCH_IN,
    SWITCH_ASLEEP,
    SWITCH_PREEMPTED,
    SWITCH_EXIT,
    SWITCH_BIRTH, /* its id may have been that of a thread which has ended */
} SwitchKind;

/* A thread gets or leaves a CPU, starts or ends. */
typedef struct {
    Trailer who;
    SwitchKind kind;
} Switch;

/* The user part of the call chains of earlier samples. It has no markers. */
typedef struct {
    Trailer who;
    uint64_t cookie; /* as in those samples */
    Cursor chain;
} UserChain;

typedef struct {
    enum {
        DECODED_OTHER, /* the first pass has dealt with it */
        DECODED_SAMPLE,
        DECODED_UNREADABLE, /* a sample that is damaged, or of no known event */
        DECODED_SWITCH,
        DECODED_USER_CHAIN,
        DECODED_ROUND_END, /* perf has emptied each CPU's buffer once more */
    } kind;
    union {
        Sample sample;
        Switch change;
        UserChain user_chain;
    };
} Decoded;

/* The result points into the record. */
void decode_record(const Recording *recording, Record *record, Decoded *decoded);
