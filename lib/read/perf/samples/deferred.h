/*
 * Samples whose user stack comes in a record of its own. A thread may have moved to another CPU by
 * then, so in the file that record may come before them as well as after.
 */
#pragma once

#include "read/perf/samples/history.h"
#include "read/perf/samples/stacks.h"

/* What a sample brings to the profile: a count, a step of its thread, or both. */
typedef struct {
    Count count;
    Step step; /* its key is to be the count's */
    int32_t pid, tid;
    bool is_counted, is_step, in_user_mode;
} Contribution;

typedef struct Deferred Deferred;

typedef void ContributionTaker(void *data, const Contribution *whole);

Deferred *deferred_new(StackReader *stacks, ContributionTaker *take, void *data);

/* Hands on the samples that never got their stacks, and frees the rest. */
void deferred_finish(Deferred *deferred);

void deferred_add_sample(Deferred *deferred, uint64_t cookie, const Contribution *sample);
void deferred_add_stack(Deferred *deferred, const UserChain *record, DeferredStack stack);

/* No sample can come two rounds after its stack, which is then forgotten. */
void deferred_end_round(Deferred *deferred);

/* `ids` has the new id of each access. */
void deferred_renumber_accesses(Deferred *deferred, const AccessId *ids);
