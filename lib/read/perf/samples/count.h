/* The second pass: counting the samples of some pieces of a recording. */
#pragma once

#include "read/perf/samples/accesses.h"
#include "read/perf/samples/switches.h"

/* What all counting threads share. */
typedef struct {
    const Recording *recording;
    const Tasks *tasks;
    const ReadRequest *request;
    TimeSpan window;
    Machine machine;
    CodeView code;
    WaitPlan waits;
} TallyPlan;

typedef struct Tally Tally;

/* `profile` starts as a copy of the recording's, with the same ids. It is to read `size` bytes. */
Tally *tally_new(const TallyPlan *plan, Profile *profile, uint64_t size);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Whether records depend on earlier ones, so that one tally must see them all. */
bool tally_needs_all(const TallyPlan *plan, uint64_t samples);

void tally_piece(Tally *tally, const Range *piece);

/* Whether samples need nothing but the history: no code, and no other records. */
bool tally_only_repeats(const Recording *recording);

/* From now on, the pid and the tid of each sample go into `ids`. */
void tally_note_tasks(Tally *tally, GHashTable *ids);

/* As repeats_take(), but it stops at a sample of a thread that the history does not name. */
SampleSummary tally_known_samples(Tally *tally, Stream *stream, const Record *first);

/* Returns how many samples were damaged, or of no known event. */
uint64_t tally_finish(Tally *tally);
