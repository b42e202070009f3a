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
} Range;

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
    Range range;
    uint64_t read_up_to;
    uint64_t next_number;
    Window file;
    Window unpacked;
    Window *current;
    ZSTD_DStream *unpacker; /* one for all compressed records, which form a single frame */
    ZSTD_inBuffer packed;
    bool may_hold_more; /* the unpacker filled the window, and may have output left */
    uint64_t unpacked_size;
    uint64_t trace_size; /* of the hardware traces that were skipped */
    char *damage;        /* why the stream ended early, or NULL */
} Stream;

void stream_init(Stream *stream, const Range *range, bool swapped);
void stream_clear(Stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* The offset in the file of the first record that has not been taken or unpacked. */
static inline uint64_t stream_offset(const Stream *stream)
{
    return stream->read_up_to - cursor_left(&stream->file.unread);
}

/* Fills the file's window. False at the end of the range. */
bool stream_read_more(Stream *stream);

/* Passes over `size` bytes of the file, which hold that many records. */
void stream_skip(Stream *stream, uint64_t size, uint64_t records);

/* Each header leads to the next, so waiting for each in turn would take most of a pass. */
static inline void stream_prefetch(const Cursor *bytes)
{
    enum { AHEAD = 1024, LINE = 64, USUAL_LINES = 3 };
    for (uintptr_t line = 0; line < USUAL_LINES; line++)
        __builtin_prefetch((const void *)((uintptr_t)bytes->at + AHEAD + line * LINE));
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

bool stream_next_slowly(Stream *stream, Record *record);

/* False at the end of the range, or at damage. */
static inline bool stream_next(Stream *stream, Record *record)
{
    record->number = stream->next_number++;
    return G_LIKELY(record_take(&stream->current->unread, RECORD_ATTR - 1, record)) ||
           stream_next_slowly(stream, record);
}
