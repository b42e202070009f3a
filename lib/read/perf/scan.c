#include "read/perf/scan.h"

#include "read/perf/skim.h"

typedef struct {
    Scan *scan;
    Recording *recording;
    Stream stream;
    FileRange piece; /* the one under way */
    Skim *skim;
} FileScan;

static void end_piece(FileScan *file, uint64_t end)
{
    FileRange *piece = &file->piece;
    piece->end = end;
    g_array_append_vals(file->scan->pieces, piece, 1);
    file->scan->size += piece->end - piece->begin;
    piece->begin = end;
    piece->first_number = file->stream.next_number;
}

static void add_samples(Scan *scan, SampleTimes samples)
{
    scan->samples += samples.count;
    scan->span = time_span_join(scan->span, samples.span);
}

static void skip_skimmed(FileScan *file)
{
    Stream *stream = &file->stream;
    for (const Skimmed *part; (part = skim_part_at(file->skim, stream_offset(stream)));) {
        add_samples(file->scan, part->samples);
        stream_skip_to(stream, part->end, part->records);
        end_piece(file, part->end);
    }
}

static void take_record(FileScan *file, Record *record)
{
    if (record->type == RECORD_SAMPLE) {
        SampleTimes samples = {.span = NO_TIME_SPAN};
        sample_times_take(&samples, file->recording, &file->stream, *record);
        add_samples(file->scan, samples);
        return;
    }
    if (record->type == RECORD_ATTR || file->stream.unpacker)
        g_clear_pointer(&file->skim, skim_stop);
    side_band_take(&file->scan->side_band, record, stream_offset(&file->stream));
    if (record->type == RECORD_FINISHED_ROUND)
        skip_skimmed(file);
}

static void note_ending(Scan *scan, Recording *recording, const Stream *stream)
{
    scan->side_band.trace_size += stream->trace_size;
    FileRange tracing = stream->tracing_data;
    if (tracing.end && stream->range.fd == recording->input->fd)
        recording_read_feature(recording, FEATURE_TRACING_DATA, tracing.begin,
                               tracing.end - tracing.begin);
    if (stream->damage)
        diagnose(recording->profile->diagnostics, SEVERITY_LOSS, "%s: %s", stream->range.name,
                 stream->damage);
    if (stream->is_unflushed)
        diagnose(recording->profile->diagnostics, SEVERITY_DETAIL,
                 "%s: perf's compressor kept back its last few records", stream->range.name);
}

/* Returns the number of the next file's first record. */
static uint64_t scan_file(Scan *scan, Recording *recording, FileRange range,
                          const ReadRequest *request, uint64_t total_size)
{
    FileScan file = {scan, recording, .piece = range,
                     .skim = skim_start(recording, &range, parallel_jobs(request->options.jobs))};
    Stream *stream = &file.stream;
    stream_init(stream, &range, recording->swapped);
    uint64_t before = scan->size, next_stop = range.begin + PIECE_SIZE;
    for (Record record; stream_next(stream, &record);) {
        take_record(&file, &record);
        uint64_t offset = stream_offset(stream);
        if (offset < next_stop)
            continue;
        /* Compressed data can only be read from its start. */
        if (!stream->unpacker && offset > file.piece.begin)
            end_piece(&file, offset);
        next_stop = offset + PIECE_SIZE;
        progress_report(&request->progress, "reading",
                        SCAN_PART * (double)(before + offset - range.begin) / (double)total_size);
    }
    skim_stop(file.skim);
    end_piece(&file, range.end);
    note_ending(scan, recording, stream);
    uint64_t next_number = stream->next_number;
    stream_clear(stream);
    return next_number;
}

void scan_recording(Scan *scan, Recording *recording, Tasks *tasks, const ReadRequest *request)
{
    *scan = (Scan){.pieces = g_array_new(FALSE, FALSE, sizeof(FileRange)),
                   .span = NO_TIME_SPAN,
                   .side_band = {recording, tasks, throttling_new(), .switch_span = NO_TIME_SPAN}};
    uint64_t total_size = 0, number = 0;
    for (guint i = 0; i < recording->files->len; i++)
        total_size += g_array_index(recording->files, FileRange, i).end;
    for (guint i = 0; i < recording->files->len; i++) {
        FileRange file = g_array_index(recording->files, FileRange, i);
        file.first_number = number;
        number = scan_file(scan, recording, file, request, total_size);
    }
    if (!scan->samples)
        scan->span = scan->side_band.switch_span;
    side_band_report_losses(&scan->side_band);
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->pieces, g_array_unref);
    g_clear_pointer(&scan->side_band.throttling, throttling_free);
}
