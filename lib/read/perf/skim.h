/*
 * Skimming ahead of the survey, on several threads. Records can only be told apart from the start
 * of the file, so each thread guesses where one begins. What it finds is used only if the survey
 * then arrives at that very byte: a wrong guess costs time and nothing else.
 */
#pragma once

#include "read/perf/format/recording.h"

/* A piece starts with the first record at or after each multiple of this. */
enum { PIECE_SIZE = 2 << 20 };

/* All that the survey wants to know of samples. */
typedef struct {
    uint64_t count;
    TimeSpan span; /* backwards if they have no times */
} SampleSummary;

static inline void sample_summary_add(SampleSummary *summary, SampleSummary more)
{
    summary->count += more.count;
    summary->span = time_span_join(summary->span, more.span);
}

/* `time_offset` is the event's; see Attr. */
static inline void sample_summary_take(SampleSummary *summary, Cursor body, size_t time_offset)
{
    cursor_skip(&body, time_offset);
    uint64_t time = cursor_u64(&body);
    summary->count++;
    if (time)
        summary->span = time_span_join(summary->span, (TimeSpan){time, time});
}

/* Whether a record is one of those that are found among samples when nothing else happens. */
static inline bool record_is_plain(const Record *record)
{
    return record->type == RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND ||
           (record->type == RECORD_LOST && cursor_left(&record->body) >= 2 * sizeof(uint64_t));
}

static inline uint64_t take_lost(Cursor *body)
{
    cursor_skip(body, sizeof(uint64_t)); /* id */
    return cursor_u64(body);
}

/* A run of plain records. */
typedef struct {
    uint64_t begin;
    uint64_t size;
    uint64_t records;
    uint64_t lost;
    SampleSummary samples;
} Skimmed;

/* Where the first record from `offset` on seems to start. */
bool guess_record(Range file, uint64_t offset, uint64_t *start);

typedef struct {
    const Recording *recording;
    Range file;
    unsigned jobs;
    bool has_pieces;
    uint64_t first;     /* the offset at which pieces[0] starts */
    size_t time_offset; /* by which they were skimmed */
    Skimmed pieces[64];
} Skimmer;

/* The run that starts the piece at `offset`, or NULL. Offsets must rise from call to call. */
const Skimmed *skimmer_piece_at(Skimmer *skimmer, uint64_t offset);
