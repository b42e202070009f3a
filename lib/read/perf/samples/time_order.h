/*
 * The few things that need time order. Each CPU's records are in order, but a thread's are not
 * once it moves, so these are queued and handled a round later, with a little state per thread.
 */
#pragma once

#include "read/perf/samples/switches.h"

typedef struct Sequence Sequence;

Sequence *sequence_new(Profile *profile, StackReader *stacks, const WaitPlan *waits);
void sequence_free(Sequence *sequence);

void sequence_add(Sequence *sequence, const Step *step);
void sequence_note_running(Sequence *sequence, int32_t tid, uint64_t time);
void sequence_end_round(Sequence *sequence);
void sequence_finish(Sequence *sequence);
