#include "read/perf/scan.h"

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

/* Compressed data can only be read from its start, and so is all one piece. */
static void end_pieces(FileScan *file)
{
    Stream *stream = &file->stream;
    if (stream->unpacker)
        return;
    end_piece(file, stream_offset(stream));
    for (const Skimmed *part; (part = skim_part_at(file->skim, stream_offset(stream)));) {
        record_tally_add(&file->scan->tally, part->tally);
        stream_skip_to(stream, part->end, part->records);
        end_piece(file, part->end);
    }
}

/* False at the end of the file. */
static bool take_piece(FileScan *file, uint64_t limit)
{
    Stream *stream = &file->stream;
    for (Record other;
         record_tally_take(&file->scan->tally, file->recording, stream, limit, &other);) {
        if (other.type == RECORD_ATTR)
            g_clear_pointer(&file->skim, skim_stop);
        side_band_take(&file->scan->side_band, &other, stream_offset(stream));
    }
    return stream_offset(stream) >= limit && !stream->damage;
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
    uint64_t before = scan->size;
    while (take_piece(&file, piece_limit(&range, stream_offset(stream)))) {
        end_pieces(&file);
        uint64_t done = before + stream_offset(stream) - range.begin;
        progress_report(&request->progress, "reading",
                        SCAN_PART * (double)done / (double)total_size);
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
                   .tally = NO_RECORDS,
                   .side_band = {recording, tasks, throttling_new()}};
    uint64_t total_size = 0, number = 0;
    for (guint i = 0; i < recording->files->len; i++)
        total_size += g_array_index(recording->files, FileRange, i).end;
    for (guint i = 0; i < recording->files->len; i++) {
        FileRange file = g_array_index(recording->files, FileRange, i);
        file.first_number = number;
        number = scan_file(scan, recording, file, request, total_size);
    }
    scan->span = (scan->tally.samples.count ? scan->tally.samples : scan->tally.switches).span;
    side_band_report_losses(&scan->side_band);
}

void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->pieces, g_array_unref);
    g_clear_pointer(&scan->side_band.throttling, throttling_free);
}
