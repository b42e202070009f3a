#include "read/perf/scan.h"

#include "read/perf/side_band.h"

/* Counting ahead starts after a piece in which no process changed, or else here. */
enum { LONGEST_START = 8 * PIECE_SIZE };

typedef struct {
    Survey *survey;
    Recording *recording;
    Tasks *tasks;
    const ReadRequest *request;
    const Preload *preload;
    Notes notes;
    uint64_t total_size;
    SampleSummary samples;
    size_t changes;       /* of processes, when the last piece ended */
    guint next_stretch;   /* the first of those counted that is still to be reached */
    uint64_t last_before; /* the time of the last sample that was surveyed before them */
} Surveyor;

static void note_sample(Surveyor *surveyor, const Record *record)
{
    const Attr *attr = recording_sample_attr(surveyor->recording, record);
    sample_summary_take(&surveyor->samples, record->body, attr ? attr->time_offset : NO_FIELD);
}

/* Ends a piece where the stream now is, and makes `piece` the next one. */
static void end_piece(Surveyor *surveyor, Range *piece, uint64_t end, uint64_t next_number)
{
    piece->end = end;
    g_array_append_val(surveyor->survey->pieces, *piece);
    surveyor->survey->size += piece->end - piece->begin;
    piece->begin = end;
    piece->first_number = next_number;
}

static void take_skimmed(Surveyor *surveyor, Stream *stream, const Skimmed *skimmed)
{
    sample_summary_add(&surveyor->samples, skimmed->samples);
    surveyor->notes.lost_records += skimmed->lost;
    stream_skip(stream, skimmed->size, skimmed->records);
}

/* False once the file has ended. */
static bool survey_piece(Surveyor *surveyor, Stream *stream, Skimmer *skimmer)
{
    uint64_t begin = stream_offset(stream), end = (begin / PIECE_SIZE + 1) * PIECE_SIZE;
    const Skimmed *skimmed =
        surveyor->survey->counted && !stream->unpacker ? skimmer_piece_at(skimmer, begin) : NULL;
    if (skimmed)
        take_skimmed(surveyor, stream, skimmed);
    for (Record record; stream_offset(stream) < end;) {
        if (!stream_next(stream, &record))
            return false;
        if (G_LIKELY(record.type == RECORD_SAMPLE))
            note_sample(surveyor, &record);
        else
            notes_take(&surveyor->notes, &record, stream_offset(stream));
    }
    return true;
}

/* Passes over the stretches that start here. Skimming then stops short of the next. */
static void take_counted(Surveyor *surveyor, Stream *stream, Range *piece, Skimmer *skimmer)
{
    GArray *counted = surveyor->survey->counted;
    for (; surveyor->next_stretch < counted->len; surveyor->next_stretch++) {
        Stretch *stretch = &g_array_index(counted, Stretch, surveyor->next_stretch);
        if (stretch->skimmed.begin > stream_offset(stream)) {
            skimmer->file.end = stretch->skimmed.begin;
            return;
        }
        *skimmer = (Skimmer){skimmer->recording, stream->range, skimmer->jobs};
        stretch->is_reached = stretch->skimmed.begin == stream_offset(stream);
        if (stretch->is_reached && stretch->skimmed.size) {
            take_skimmed(surveyor, stream, &stretch->skimmed);
            end_piece(surveyor, piece, stream_offset(stream), stream->next_number);
        }
    }
}

static void between_pieces(Surveyor *surveyor, Stream *stream, Range *piece, Skimmer *skimmer)
{
    Survey *survey = surveyor->survey;
    end_piece(surveyor, piece, stream_offset(stream), stream->next_number);
    size_t changes = tasks_change_count(surveyor->tasks);
    if (!survey->counted && (changes == surveyor->changes || piece->begin >= LONGEST_START)) {
        survey->counted = count_ahead(surveyor->recording, surveyor->tasks, surveyor->request,
                                      surveyor->preload, piece->begin);
        surveyor->last_before = surveyor->samples.span.last;
        surveyor->notes.has_new_header = false;
    }
    surveyor->changes = changes;
    if (survey->counted)
        take_counted(surveyor, stream, piece, skimmer);
}

/* Returns the number of the next file's first record. */
static uint64_t survey_file(Surveyor *surveyor, Range piece)
{
    g_auto(Stream) stream;
    stream_init(&stream, &piece, surveyor->recording->swapped);
    Skimmer skimmer = {surveyor->recording, piece, surveyor->request->options.jobs};
    while (survey_piece(surveyor, &stream, &skimmer)) {
        /* Compressed data can only be read from its start. */
        if (!stream.unpacker)
            between_pieces(surveyor, &stream, &piece, &skimmer);
        uint64_t done = surveyor->survey->size + stream_offset(&stream) - piece.begin;
        progress_report(&surveyor->request->progress, "reading",
                        SURVEY_PART * (double)done / (double)surveyor->total_size);
    }
    end_piece(surveyor, &piece, stream.range.end, 0);
    surveyor->notes.trace_size += stream.trace_size;
    if (stream.damage)
        diagnose(surveyor->recording->profile->diagnostics, SEVERITY_LOSS, "%s: %s", piece.name,
                 stream.damage);
    return stream.next_number;
}

static void drop_outdated(const Surveyor *surveyor)
{
    const Survey *survey = surveyor->survey;
    for (guint i = survey->counted ? survey->counted->len : 0; i-- > 0;) {
        const Stretch *stretch = &g_array_index(survey->counted, Stretch, i);
        uint64_t last = MAX(stretch->skimmed.samples.span.last, surveyor->last_before);
        if (!stretch->is_reached || surveyor->notes.has_new_header || survey->switches ||
            tasks_have_changed(surveyor->tasks, stretch->met, last))
            g_array_remove_index(survey->counted, i);
    }
}

void survey_recording(Survey *survey, Recording *recording, Tasks *tasks,
                      const ReadRequest *request, const Preload *preload)
{
    *survey = (Survey){.pieces = g_array_new(FALSE, FALSE, sizeof(Range))};
    Surveyor surveyor = {survey,
                         recording,
                         tasks,
                         request,
                         preload,
                         {recording, tasks, .switch_span = NO_TIME_SPAN},
                         .samples.span = NO_TIME_SPAN};
    for (guint i = 0; i < recording->files->len; i++)
        surveyor.total_size += g_array_index(recording->files, Range, i).end;
    uint64_t number = 0;
    for (guint i = 0; i < recording->files->len; i++) {
        Range file = g_array_index(recording->files, Range, i);
        file.first_number = number;
        number = survey_file(&surveyor, file);
    }
    survey->samples = surveyor.samples.count;
    survey->switches = surveyor.notes.switches;
    survey->last_exit = surveyor.notes.last_exit;
    survey->switch_span = surveyor.notes.switch_span;
    survey->span = survey->samples ? surveyor.samples.span : survey->switch_span;
    drop_outdated(&surveyor);
    notes_report_losses(&surveyor.notes);
}

void survey_clear(Survey *survey)
{
    g_clear_pointer(&survey->counted, g_array_unref);
    g_clear_pointer(&survey->pieces, g_array_unref);
}
