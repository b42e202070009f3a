/*
 * Help for the first pass. Most of a recording is samples and switches, of which that pass wants
 * only the number and the times. Other threads gather those from the end of the file backwards.
 */
#pragma once

#include "read/perf/format/recording.h"

enum { PIECE_SIZE = 2 << 20 };

typedef struct {
    uint64_t count;
    TimeSpan span;
} Times;

typedef struct {
    Times samples;
    Times switches;
} RecordTally;

#define NO_RECORDS ((RecordTally){{0, NO_TIME_SPAN}, {0, NO_TIME_SPAN}})

void record_tally_add(RecordTally *tally, RecordTally more);

/* Takes records up to the first that starts at `limit` or later. True if `other` cut it short. */
bool record_tally_take(RecordTally *tally, const Recording *recording, Stream *stream,
                       uint64_t limit, Record *other);

/* A piece of the file with nothing but samples, switches and the ends of rounds. */
typedef struct {
    uint64_t begin;
    uint64_t end;
    uint64_t records;
    RecordTally tally;
} Skimmed;

/* A piece ends before the first record that starts at this offset or later. */
static inline uint64_t piece_limit(const FileRange *file, uint64_t offset)
{
    return offset + PIECE_SIZE - (offset - file->begin) % PIECE_SIZE;
}

typedef struct Skim Skim;

/* The recording's events must not change until it is stopped. NULL if it would not help. */
Skim *skim_start(const Recording *recording, const FileRange *file, unsigned jobs);
void skim_stop(Skim *skim);

/* The part that starts at `offset`, where a piece has just ended; or NULL. `skim` may be NULL. */
const Skimmed *skim_part_at(Skim *skim, uint64_t offset);
