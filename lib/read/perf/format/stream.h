/* Framing: the records of a range of a file, with compressed ones unpacked in passing. */
#pragma once

#include "base/cursor.h"
#include "read/perf/format/abi.h"

#include <zstd.h>

typedef struct {
    int fd;
    const char *name;
    uint64_t begin;
    uint64_t end;
    uint64_t first_number; /* that of its first record */
} FileRange;

typedef struct {
    uint32_t type;
    uint16_t misc;
    uint64_t number; /* counts the records of the whole recording */
    Cursor body;     /* valid until the next record */
} Record;

typedef struct {
    uint8_t *bytes;
    Cursor unread;
} Window;

typedef struct {
    FileRange range;
    uint64_t read_up_to;
    uint64_t next_number;
    Window file;
    Window unpacked;
    Window *current;
    ZSTD_DStream *unpacker; /* one for all compressed records, which form a single frame */
    ZSTD_inBuffer packed;
    bool may_hold_more; /* the unpacker filled the window, and may have output left */
    uint64_t unpacked_size;
    uint64_t trace_size;    /* of the hardware traces that were skipped */
    FileRange tracing_data; /* which a pipe has among its records; empty until it is passed */
    bool is_unflushed;      /* it ends within a compressed record, as perf's whole files often do */
    char *damage;           /* why the stream ended early, or NULL */
} Stream;

void stream_init(Stream *stream, const FileRange *range, bool swapped);
void stream_clear(Stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* The offset in the file of the first record that has not been taken or unpacked. */
static inline uint64_t stream_offset(const Stream *stream)
{
    return stream->read_up_to - cursor_left(&stream->file.unread);
}

/* Takes a record if all of it is at `bytes`, and its type is at most `last_type`. */
static inline bool record_take(Cursor *bytes, uint32_t last_type, Record *record)
{
    Cursor next = *bytes;
    const uint8_t *start = cursor_bytes(&next, RECORD_HEADER_SIZE);
    if (!start)
        return false;
    Cursor header = cursor_over(start, RECORD_HEADER_SIZE, next.swapped);
    uint32_t type = cursor_u32(&header);
    uint16_t misc = cursor_u16(&header), size = cursor_u16(&header);
    const uint8_t *body = cursor_bytes(&next, (uint64_t)size - RECORD_HEADER_SIZE);
    if (next.failed || type > last_type)
        return false;
    record->type = type;
    record->misc = misc;
    record->body = (Cursor){body, next.at, next.swapped};
    bytes->at = next.at;
    return true;
}

/*
 * The bytes that the stream has at hand, for a loop that takes a run of samples from them with
 * stream_take_sample(), and then calls stream_advance(). That is twice as quick as stream_next().
 */
static inline Cursor stream_at_hand(const Stream *stream)
{
    return stream->current->unread;
}

/* Each header leads to the next, so waiting for each in turn would take most of a pass. */
static inline void stream_prefetch(const Cursor *at_hand)
{
    enum { AHEAD = 1024, LINE = 64, USUAL_LINES = 3 };
    for (uintptr_t line = 0; line < USUAL_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)at_hand->at + AHEAD + line * LINE));
}

static inline bool stream_take_sample(Cursor *at_hand, Record *record)
{
    stream_prefetch(at_hand);
    Cursor rest = *at_hand;
    if (!record_take(&rest, RECORD_SAMPLE, record) || record->type != RECORD_SAMPLE)
        return false;
    at_hand->at = rest.at;
    return true;
}

static inline void stream_advance(Stream *stream, const uint8_t *to, uint64_t records)
{
    stream->current->unread.at = to;
    stream->next_number += records;
}

/* Goes on from a later record of a file that is not compressed. */
void stream_skip_to(Stream *stream, uint64_t offset, uint64_t records);

/* Whether it has met compressed records, or a trace that it skipped. */
static inline bool stream_has_detoured(const Stream *stream)
{
    return stream->unpacker || stream->trace_size || stream->tracing_data.end;
}

bool stream_next_slowly(Stream *stream, Record *record);

/* False at the end of the range, or at damage. */
static inline bool stream_next(Stream *stream, Record *record)
{
    record->number = stream->next_number++;
    return G_LIKELY(record_take(&stream->current->unread, RECORD_ATTR - 1, record)) ||
           stream_next_slowly(stream, record);
}
