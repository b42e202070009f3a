#include "read/perf/scan.h"

enum { PIECE_SIZE = 2 << 20 };

static TimeSpan span_with(TimeSpan span, const Recording *recording, const Record *sample)
{
    const Attr *attr = recording_sample_attr(recording, sample);
    Cursor field = cursor_ahead(sample->body, attr ? attr->offsets.time : NO_FIELD);
    uint64_t time = cursor_u64(&field);
    return time ? time_span_join(span, (TimeSpan){time, time}) : span;
}

/* Notes a sample, and those that follow it in the stream's window. */
__attribute__((flatten)) static void note_samples(Scan *scan, const Recording *recording,
                                                  Stream *stream, Record sample)
{
    Cursor unread = stream_at_hand(stream);
    TimeSpan span = span_with(scan->span, recording, &sample);
    uint64_t more = 0;
    for (; stream_take_sample(&unread, &sample); more++)
        span = span_with(span, recording, &sample);
    stream_advance(stream, unread.at, more);
    scan->span = span;
    scan->samples += 1 + more;
}

/* False once the file has ended. */
static bool scan_piece(Scan *scan, Recording *recording, Stream *stream)
{
    uint64_t end = stream_offset(stream) + PIECE_SIZE;
    for (Record record; stream_offset(stream) < end;) {
        if (!stream_next(stream, &record))
            return false;
        if (record.type == RECORD_SAMPLE)
            note_samples(scan, recording, stream, record);
        else
            side_band_take(&scan->side_band, &record, stream_offset(stream));
    }
    return true;
}

/* Ends a piece, and makes `piece` the next one. */
static void end_piece(Scan *scan, FileRange *piece, uint64_t end, uint64_t next_number)
{
    piece->end = end;
    g_array_append_val(scan->pieces, *piece);
    scan->size += piece->end - piece->begin;
    piece->begin = end;
    piece->first_number = next_number;
}

/* Returns the number of the next file's first record. */
static uint64_t scan_file(Scan *scan, Recording *recording, FileRange piece,
                          const Progress *progress, uint64_t total_size)
{
    g_auto(Stream) stream;
    stream_init(&stream, &piece, recording->swapped);
    while (scan_piece(scan, recording, &stream)) {
        /* Compressed data can only be read from its start. */
        if (!stream.unpacker)
            end_piece(scan, &piece, stream_offset(&stream), stream.next_number);
        uint64_t done = scan->size + stream_offset(&stream) - piece.begin;
        progress_report(progress, "reading", SCAN_PART * (double)done / (double)total_size);
    }
    end_piece(scan, &piece, stream.range.end, 0);
    scan->side_band.trace_size += stream.trace_size;
    FileRange tracing = stream.tracing_data;
    if (tracing.end && piece.fd == recording->input->fd)
        recording_read_feature(recording, FEATURE_TRACING_DATA, tracing.begin,
                               tracing.end - tracing.begin);
    if (stream.damage)
        diagnose(recording->profile->diagnostics, SEVERITY_LOSS, "%s: %s", piece.name,
                 stream.damage);
    return stream.next_number;
}

void scan_recording(Scan *scan, Recording *recording, Tasks *tasks, const Progress *progress)
{
    *scan = (Scan){.pieces = g_array_new(FALSE, FALSE, sizeof(FileRange)),
                   .span = NO_TIME_SPAN,
                   .side_band = {recording, tasks, .switch_span = NO_TIME_SPAN}};
    uint64_t total_size = 0, number = 0;
    for (guint i = 0; i < recording->files->len; i++)
        total_size += g_array_index(recording->files, FileRange, i).end;
    for (guint i = 0; i < recording->files->len; i++) {
        FileRange file = g_array_index(recording->files, FileRange, i);
        file.first_number = number;
        number = scan_file(scan, recording, file, progress, total_size);
    }
    if (!scan->samples)
        scan->span = scan->side_band.switch_span;
    side_band_report_losses(&scan->side_band);
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->pieces, g_array_unref);
}
