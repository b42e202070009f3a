/*
 * Help for the first pass. Most of a recording is samples, of which that pass wants only the number
 * and the times. Other threads gather those from the end of the file backwards.
 */
#pragma once

#include "read/perf/format/recording.h"

enum { PIECE_SIZE = 2 << 20 };

typedef struct {
    uint64_t count;
    TimeSpan span;
} SampleTimes;

/* Notes a sample, and those that follow it in the stream's window. */
void sample_times_take(SampleTimes *times, const Recording *recording, Stream *stream,
                       Record sample);

/* A part of the file with nothing but samples and the ends of rounds. */
typedef struct {
    uint64_t begin;
    uint64_t end;
    uint64_t records;
    SampleTimes samples;
} Skimmed;

typedef struct Skim Skim;

/* The recording's events must not change until it is stopped. NULL if it would not help. */
Skim *skim_start(const Recording *recording, const FileRange *file, unsigned jobs);
void skim_stop(Skim *skim);

/* The part that starts at `offset`, where a round has just ended; or NULL. `skim` may be NULL. */
const Skimmed *skim_part_at(Skim *skim, uint64_t offset);
