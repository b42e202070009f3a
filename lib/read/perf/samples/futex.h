/* What a sample's registers say of a call of futex(2). */
#pragma once

#include "read/perf/format/sample.h"

typedef struct {
    uint64_t word;
    uint64_t value; /* for a sleep, what the word must hold */
    bool is_private;
    bool wakes;
} FutexCall;

/* False unless the registers could be the arguments of one. They may be another call's even so. */
bool futex_call_in(const Sample *sample, Machine machine, FutexCall *call);

/* The call that a marker's sample is about to make. False if it makes none. */
bool futex_call_of_marker(const Sample *sample, Machine machine, FutexCall *call);

/* Whether the thread of a marker's sample is about to sleep, unless it finds that it need not. */
bool marker_may_sleep(const Sample *sample, Machine machine);

/* The futex, semaphore or latch that a marker's thread sleeps on or wakes; or zero. */
uint64_t marker_channel(const Sample *sample, Machine machine);
