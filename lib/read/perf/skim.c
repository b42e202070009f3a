/*
 * A thread can only guess where a record starts, by looking for the bytes that end a round. A wrong
 * guess does no harm, since a part is used only if the first pass arrives exactly at its start.
 */
#include "read/perf/skim.h"

#include "base/file.h"
#include "base/parallel.h"

#include <stdatomic.h>

/* What was found from the first round that ends in one PIECE_SIZE of the file. */
typedef struct {
    Skimmed part;
    atomic_bool is_ready;
} Slot;

struct Skim {
    const Recording *recording;
    FileRange file;
    Workers *workers;
    atomic_size_t reached; /* the slot that the first pass is in */
    size_t count;
    Slot slots[];
};

static TimeSpan span_with(TimeSpan span, const Recording *recording, const Record *sample)
{
    const Attr *attr = recording_sample_attr(recording, sample);
    Cursor field = cursor_ahead(sample->body, attr ? attr->offsets.time : NO_FIELD);
    uint64_t time = cursor_u64(&field);
    return time && time < FIRST_FALSE_TIME ? time_span_join(span, (TimeSpan){time, time}) : span;
}

__attribute__((flatten)) void sample_times_take(SampleTimes *times, const Recording *recording,
                                                Stream *stream, Record sample)
{
    Cursor unread = stream_at_hand(stream);
    TimeSpan span = span_with(times->span, recording, &sample);
    uint64_t more = 0;
    for (; stream_take_sample(&unread, &sample); more++)
        span = span_with(span, recording, &sample);
    stream_advance(stream, unread.at, more);
    *times = (SampleTimes){times->count + 1 + more, span};
}

static size_t slot_of_round(const Skim *skim, uint64_t end)
{
    return (end - RECORD_HEADER_SIZE - skim->file.begin) / PIECE_SIZE;
}

/* The offset after what looks like the first end of a round in a slot, or zero. */
static uint64_t guess_start(const Skim *skim, size_t slot)
{
    const struct {
        uint32_t type;
        uint16_t misc, size;
    } mark = {RECORD_FINISHED_ROUND, 0, RECORD_HEADER_SIZE};
    uint8_t bytes[32 << 10];
    uint64_t first = skim->file.begin + slot * PIECE_SIZE;
    for (uint64_t at = first; at < first + PIECE_SIZE; at += sizeof bytes) {
        ssize_t size = file_read_at(skim->file.fd, bytes, sizeof bytes, at);
        const uint8_t *found = memmem(bytes, (size_t)MAX(size, 0), &mark, sizeof mark);
        if (found)
            return at + (uint64_t)(found - bytes) + sizeof mark;
    }
    return 0;
}

static void skim_slot(size_t task, void *data)
{
    Skim *skim = data;
    size_t slot = skim->count - 1 - task;
    FileRange range = skim->file;
    if (slot <= skim->reached || !(range.begin = guess_start(skim, slot)) ||
        range.begin >= range.end)
        return;
    g_auto(Stream) stream;
    stream_init(&stream, &range, false);
    SampleTimes samples = {.span = NO_TIME_SPAN};
    for (Record record; slot > skim->reached && stream_next(&stream, &record);) {
        if (stream_has_detoured(&stream) ||
            (record.type != RECORD_SAMPLE && record.type != RECORD_FINISHED_ROUND))
            return;
        if (record.type == RECORD_SAMPLE) {
            sample_times_take(&samples, skim->recording, &stream, record);
        } else if (slot_of_round(skim, stream_offset(&stream)) > slot) {
            skim->slots[slot].part = (Skimmed){range.begin, stream_offset(&stream),
                                               stream.next_number - range.first_number, samples};
            skim->slots[slot].is_ready = true;
            return;
        }
    }
}

Skim *skim_start(const Recording *recording, const FileRange *file, unsigned jobs)
{
    size_t count = (file->end - file->begin) / PIECE_SIZE;
    if (jobs < 2 || count < 2 || recording->swapped || !recording->attrs->len)
        return NULL;
    Skim *skim = g_malloc0(sizeof *skim + count * sizeof(Slot));
    *skim = (Skim){recording, *file, .count = count};
    skim->workers = workers_start(count, MIN(jobs, count) - 1, skim_slot, skim);
    return skim;
}

void skim_stop(Skim *skim)
{
    if (!skim)
        return;
    skim->reached = skim->count;
    workers_finish(skim->workers);
    g_free(skim);
}

const Skimmed *skim_part_at(Skim *skim, uint64_t offset)
{
    size_t index = skim ? slot_of_round(skim, offset) : 0;
    if (!skim || index >= skim->count)
        return NULL;
    skim->reached = index;
    const Slot *slot = &skim->slots[index];
    return slot->is_ready && slot->part.begin == offset ? &slot->part : NULL;
}
