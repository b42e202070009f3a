#include "read/perf/format/stream.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

enum {
    /* Two records of the largest size, and still at home in the second-level cache. */
    WINDOW_SIZE = 128 << 10,
    /* Real recordings pack to a tenth, or with copies of stacks to a few hundredths. */
    UNPACKED_ALLOWANCE = 64 << 20,
    MOST_EXPANSION = 2000,
};

static void window_init(Window *window, bool swapped)
{
    window->bytes = g_malloc(WINDOW_SIZE);
    window->unread = cursor_over(NULL, 0, swapped);
}

/* Moves what is unread to the front, and returns its size. */
static size_t window_compact(Window *window)
{
    size_t kept = cursor_left(&window->unread);
    memmove(window->bytes, window->unread.at, kept);
    return kept;
}

static void window_hold(Window *window, size_t size)
{
    window->unread = cursor_over(window->bytes, size, window->unread.swapped);
}

void stream_init(Stream *stream, const FileRange *range, bool swapped)
{
    *stream = (Stream){
        .range = *range,
        .read_up_to = range->begin,
        .next_number = range->first_number,
        .current = &stream->file,
    };
    window_init(&stream->file, swapped);
}

void stream_clear(Stream *stream)
{
    ZSTD_freeDStream(stream->unpacker);
    g_free(stream->file.bytes);
    g_free(stream->unpacked.bytes);
    g_free(stream->damage);
}

void stream_skip_to(Stream *stream, uint64_t offset, uint64_t records)
{
    window_hold(&stream->file, 0);
    stream->read_up_to = offset;
    stream->next_number += records;
}

static bool damaged(Stream *stream, const char *what)
{
    uint64_t offset = stream_offset(stream);
    if (!stream->damage)
        stream->damage =
            g_strdup_printf("byte %" PRIu64 ": %s; the last %s bytes were not read", offset, what,
                            text_grouped(stream->range.end - offset).text);
    return false;
}

/* Fills the file's window. False at the end of the range. */
static bool read_more(Stream *stream)
{
    size_t kept = window_compact(&stream->file);
    size_t wanted = MIN(WINDOW_SIZE - kept, stream->range.end - stream->read_up_to);
    ssize_t got =
        file_read_at(stream->range.fd, stream->file.bytes + kept, wanted, stream->read_up_to);
    window_hold(&stream->file, kept + MAX(got, 0));
    stream->read_up_to += MAX(got, 0);
    return got < 0 ? damaged(stream, g_strerror(errno)) : got > 0;
}

static bool unpack_more(Stream *stream)
{
    if (stream->packed.pos == stream->packed.size && !stream->may_hold_more)
        return false;
    size_t kept = window_compact(&stream->unpacked);
    ZSTD_outBuffer out = {.dst = stream->unpacked.bytes, .size = WINDOW_SIZE, .pos = kept};
    size_t status = ZSTD_decompressStream(stream->unpacker, &out, &stream->packed);
    window_hold(&stream->unpacked, out.pos);
    stream->may_hold_more = out.pos == out.size;
    stream->unpacked_size += out.pos - kept;
    if (ZSTD_isError(status))
        return damaged(stream, "the compressed data before it is damaged");
    if (stream->unpacked_size > UNPACKED_ALLOWANCE + MOST_EXPANSION * stream_offset(stream))
        return damaged(stream, "the data unpacks to over 2,000 times its size, which is the limit");
    return true;
}

static void start_unpacking(Stream *stream, Record *record)
{
    if (!stream->unpacker) {
        stream->unpacker = ZSTD_createDStream();
        window_init(&stream->unpacked, record->body.swapped);
    }
    Cursor packed = record->body;
    if (record->type == RECORD_COMPRESSED2)
        packed = cursor_take(&record->body, cursor_u64(&record->body), 1);
    if (packed.failed)
        damaged(stream, "the compressed record before it has a wrong length");
    stream->packed = (ZSTD_inBuffer){.src = packed.at, .size = cursor_left(&packed)};
    stream->current = &stream->unpacked;
}

/* Two types of record are followed by a payload that their size leaves out. */
static void skip_payload(Stream *stream, Record *record)
{
    bool is_trace = record->type == RECORD_AUXTRACE;
    uint64_t size = is_trace ? cursor_u64(&record->body) : cursor_u32(&record->body);
    if (size > stream->range.end - stream_offset(stream)) {
        damaged(stream, "a trace is cut short");
        return;
    }
    if (is_trace)
        stream->trace_size += size;
    else
        stream->tracing_data =
            (FileRange){.begin = stream_offset(stream), .end = stream_offset(stream) + size};
    size_t in_window = MIN(size, cursor_left(&stream->file.unread));
    cursor_skip(&stream->file.unread, in_window);
    stream->read_up_to += size - in_window;
}

static bool has_impossible_header(Cursor bytes)
{
    uint32_t type = cursor_u32(&bytes);
    cursor_skip(&bytes, 2);
    uint16_t size = cursor_u16(&bytes);
    return !bytes.failed && (type > RECORD_LAST_PLAUSIBLE || size < RECORD_HEADER_SIZE);
}

/* With `2>&1`, perf's own messages end up between the records of a piped recording. */
static bool skip_message(Cursor *bytes)
{
    Cursor line = *bytes;
    uint8_t byte;
    while (g_ascii_isprint(byte = cursor_u8(&line)))
        ;
    if (byte == '\n')
        bytes->at = line.at;
    return byte == '\n';
}

/* No whole record is left in the file's window: makes progress, or finds the end. */
static bool advance_file(Stream *stream)
{
    Cursor *unread = &stream->file.unread;
    if (cursor_left(unread) < WINDOW_SIZE / 2 && read_more(stream))
        return true;
    if (has_impossible_header(*unread))
        return skip_message(unread) || damaged(stream, "this is not a record");
    if (cursor_left(unread) > 0)
        return damaged(stream, "the last record is cut short");
    stream->is_unflushed = stream->unpacker && cursor_left(&stream->unpacked.unread) > 0;
    return false;
}

static bool advance_unpacked(Stream *stream)
{
    if (has_impossible_header(stream->unpacked.unread))
        return damaged(stream, "the compressed data before it does not hold records");
    /* What is left is the start of a record that goes on in the next compressed one. */
    if (!unpack_more(stream))
        stream->current = &stream->file;
    return true;
}

bool stream_next_slowly(Stream *stream, Record *record)
{
    while (!stream->damage) {
        bool in_file = stream->current == &stream->file;
        if (!record_take(&stream->current->unread, RECORD_LAST_PLAUSIBLE, record)) {
            if (!(in_file ? advance_file(stream) : advance_unpacked(stream)))
                return false;
        } else if (in_file &&
                   (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)) {
            start_unpacking(stream, record);
        } else if (in_file &&
                   (record->type == RECORD_AUXTRACE || record->type == RECORD_TRACING_DATA)) {
            skip_payload(stream, record);
        } else {
            return true;
        }
    }
    return false;
}
