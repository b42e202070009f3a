/*
 * A thread can only guess where a record starts, by looking for a chain of likely headers. A wrong
 * guess does no harm, since a part is used only if the first pass arrives exactly at its start.
 */
#include "read/perf/skim.h"

#include "base/file.h"
#include "base/parallel.h"

#include <stdatomic.h>

enum { HEADERS_IN_A_CHAIN = 3, GUESSING_ROOM = 48 << 10 };

/* What was found of the piece that starts in one PIECE_SIZE of the file. */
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

static void times_add(Times *times, Times more)
{
    *times = (Times){times->count + more.count, time_span_join(times->span, more.span)};
}

void record_tally_add(RecordTally *tally, RecordTally more)
{
    times_add(&tally->samples, more.samples);
    times_add(&tally->switches, more.switches);
}

static bool is_switch(const Record *record)
{
    return record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
}

static bool is_tallied(const Record *record)
{
    return record->type == RECORD_SAMPLE || is_switch(record) ||
           record->type == RECORD_FINISHED_ROUND;
}

static void tally_record(RecordTally *tally, const Recording *recording, const Record *record)
{
    if (record->type == RECORD_SAMPLE) {
        const Attr *attr = recording_sample_attr(recording, record);
        Cursor field = cursor_ahead(record->body, attr ? attr->offsets.time : NO_FIELD);
        uint64_t time = cursor_u64(&field);
        times_add(
            &tally->samples,
            (Times){1, time && time < FIRST_FALSE_TIME ? (TimeSpan){time, time} : NO_TIME_SPAN});
    } else if (is_switch(record) && recording->has_times) {
        uint64_t time = recording_trailer_time(recording, record);
        if (time)
            times_add(&tally->switches, (Times){1, {time, time}});
    }
}

/* Those that the stream has at hand, in at most so many bytes. */
static void tally_at_hand(RecordTally *tally, const Recording *recording, Stream *stream,
                          uint64_t size)
{
    Cursor unread = stream_at_hand(stream), rest = unread;
    const uint8_t *end = unread.at + MIN(size, cursor_left(&unread));
    RecordTally sum = *tally;
    uint64_t count = 0;
    for (Record record = {0}; unread.at < end; count++, unread.at = rest.at) {
        stream_prefetch(&rest);
        if (!record_take(&rest, RECORD_SWITCH_CPU_WIDE, &record) || !is_tallied(&record))
            break;
        tally_record(&sum, recording, &record);
    }
    stream_advance(stream, unread.at, count);
    *tally = sum;
}

__attribute__((flatten)) bool record_tally_take(RecordTally *tally, const Recording *recording,
                                                Stream *stream, uint64_t limit, Record *other)
{
    while (stream_offset(stream) < limit && stream_next(stream, other)) {
        if (!is_tallied(other))
            return true;
        tally_record(tally, recording, other);
        tally_at_hand(tally, recording, stream, limit - MIN(limit, stream_offset(stream)));
    }
    return false;
}

static bool starts_chain(Cursor bytes)
{
    Record record;
    for (int i = 0; i < HEADERS_IN_A_CHAIN; i++)
        if (!record_take(&bytes, RECORD_FINISHED_ROUND, &record) || !is_tallied(&record))
            return false;
    return true;
}

/* The offset of what looks like the first record from `first` on, or zero. */
static uint64_t guess_start(const Skim *skim, uint64_t first)
{
    uint8_t bytes[GUESSING_ROOM];
    ssize_t size = file_read_at(skim->file.fd, bytes, sizeof bytes, first);
    for (ssize_t at = 0; at < size; at++)
        if (starts_chain(cursor_over(bytes + at, (size_t)(size - at), false)))
            return first + (uint64_t)at;
    return 0;
}

static void skim_slot(size_t task, void *data)
{
    Skim *skim = data;
    size_t slot = skim->count - 1 - task;
    FileRange range = skim->file;
    if (slot <= skim->reached ||
        !(range.begin = guess_start(skim, range.begin + slot * PIECE_SIZE)))
        return;
    g_auto(Stream) stream;
    stream_init(&stream, &range, false);
    RecordTally tally = NO_RECORDS;
    uint64_t limit = piece_limit(&skim->file, range.begin);
    if (record_tally_take(&tally, skim->recording, &stream, limit, &(Record){0}) ||
        stream_has_detoured(&stream) || stream.damage || stream_offset(&stream) < limit)
        return;
    skim->slots[slot].part = (Skimmed){range.begin, stream_offset(&stream),
                                       stream.next_number - range.first_number, tally};
    skim->slots[slot].is_ready = true;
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
    size_t index = skim ? (offset - skim->file.begin) / PIECE_SIZE : 0;
    if (!skim || index >= skim->count)
        return NULL;
    skim->reached = index;
    const Slot *slot = &skim->slots[index];
    return slot->is_ready && slot->part.begin == offset ? &slot->part : NULL;
}
