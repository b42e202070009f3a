#include "read/perf/ahead.h"

#include "read/perf/samples/count.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    LEAST_PIECES_EACH = 2,
    LOOK_AGAIN_MICROSECONDS = 500,
    MOST_CHANGES = 10000, /* they are replayed twice */
};

/*
 * One processor first loads symbols, for however long that takes. So the last stretch is only then
 * marked off, from what is left of the one before it.
 */
typedef struct {
    pthread_mutex_t lock;
    uint64_t read_up_to;
    uint64_t end;
    atomic_bool has_stopped;
} Remainder;

typedef struct {
    TallyPlan plan;
    const Preload *preload;
    Range file;
    uint64_t surveyed;
    GArray *stretches;
    guint fixed_count; /* of the stretches that start at once */
    Remainder remainder;
} Work;

static void stretch_clear(void *data)
{
    Stretch *stretch = data;
    profile_free(stretch->profile);
    g_hash_table_unref(stretch->met);
}

/* Takes a plain record, and after a sample those like it. False if it has taken nothing. */
static bool take_plain(Tally *tally, Stream *stream, Record *record, Skimmed *skimmed)
{
    if (record->type != RECORD_SAMPLE) {
        skimmed->lost += record->type == RECORD_LOST ? take_lost(&record->body) : 0;
        return true;
    }
    SampleSummary taken = tally_known_samples(tally, stream, record);
    sample_summary_add(&skimmed->samples, taken);
    return taken.count > 0;
}

static bool next_record(Stream *stream, Remainder *remainder, Record *record)
{
    if (remainder) {
        pthread_mutex_lock(&remainder->lock);
        remainder->read_up_to = stream->read_up_to;
        stream->range.end = remainder->end;
        pthread_mutex_unlock(&remainder->lock);
    }
    return stream_next(stream, record) && !stream->unpacker;
}

/* With a `remainder`, the range may be cut short meanwhile. */
static void count_while_plain(Tally *tally, const Range *range, Remainder *remainder,
                              Skimmed *skimmed, const Progress *progress)
{
    g_auto(Stream) stream;
    stream_init(&stream, range, false);
    for (Record record; next_record(&stream, remainder, &record);) {
        /* The stream passes over some things in silence, which the survey must see. */
        uint64_t begin = stream_offset(&stream) - cursor_left(&record.body) - RECORD_HEADER_SIZE;
        if (begin != range->begin + skimmed->size || !record_is_plain(&record) ||
            !take_plain(tally, &stream, &record, skimmed))
            return;
        skimmed->size = stream_offset(&stream) - range->begin;
        skimmed->records = stream.next_number - range->first_number;
        progress_report(progress, "reading",
                        SURVEY_PART * (double)skimmed->size /
                            (double)(stream.range.end - range->begin));
    }
}

static void count_stretch(Work *work, size_t index)
{
    Stretch *stretch = &g_array_index(work->stretches, Stretch, index);
    uint64_t end = index + 1 < work->fixed_count ? stretch[1].begin : work->file.end;
    Remainder *remainder = index + 1 == work->fixed_count ? &work->remainder : NULL;
    g_autoptr(Tally) tally = tally_new(&work->plan, stretch->profile, end - stretch->begin);
    tally_note_tasks(tally, stretch->met);
    Range range = work->file;
    range.begin = stretch->begin;
    range.end = stretch->skimmed.begin;
    tally_piece(tally, &range);

    range.begin = range.end;
    range.end = end;
    count_while_plain(tally, &range, remainder, &stretch->skimmed,
                      index ? &(Progress){0} : &work->plan.request->progress);
    if (remainder)
        remainder->has_stopped = true;
    stretch->unreadable = tally_finish(tally);
}

static bool guess_piece(const Work *work, uint64_t piece, uint64_t *begin)
{
    return guess_record(work->file, piece * PIECE_SIZE + work->surveyed % RECORD_ALIGNMENT, begin);
}

/* Takes half. False if too little is left. */
static bool take_from_remainder(Work *work, Stretch *last)
{
    Remainder *remainder = &work->remainder;
    pthread_mutex_lock(&remainder->lock);
    uint64_t first = remainder->read_up_to / PIECE_SIZE, left = work->file.end / PIECE_SIZE - first;
    bool is_taken =
        left >= 2 * LEAST_PIECES_EACH && guess_piece(work, first + left / 2, &last->begin);
    if (is_taken)
        remainder->end = last->skimmed.begin = last->begin;
    pthread_mutex_unlock(&remainder->lock);
    return is_taken;
}

static void count_task(size_t index, void *data)
{
    Work *work = data;
    bool is_last = index == work->fixed_count;
    while (is_last && preload_is_busy(work->preload) && !work->remainder.has_stopped)
        g_usleep(LOOK_AGAIN_MICROSECONDS);
    if (!is_last || take_from_remainder(work, &g_array_index(work->stretches, Stretch, index)))
        count_stretch(work, index);
}

static void add_stretch(Work *work, uint64_t begin, uint64_t skimmed_from)
{
    Stretch stretch = {begin,
                       {skimmed_from, .samples.span = NO_TIME_SPAN},
                       profile_copy_header(work->plan.recording->profile),
                       .met = g_hash_table_new(NULL, NULL)};
    g_array_append_val(work->stretches, stretch);
}

/* All but the first start where a piece is guessed to. The last is empty for now. */
static void divide(Work *work, uint64_t most)
{
    uint64_t surveyed = work->surveyed;
    add_stretch(work, work->file.begin, surveyed);
    work->remainder = (Remainder){PTHREAD_MUTEX_INITIALIZER, surveyed, work->file.end};
    for (uint64_t i = 1; i + 1 < most; i++) {
        uint64_t piece = work->file.end / PIECE_SIZE * i / most, begin;
        if (piece * PIECE_SIZE > surveyed && guess_piece(work, piece, &begin)) {
            add_stretch(work, begin, begin);
            work->remainder.read_up_to = begin;
        }
    }
    work->fixed_count = work->stretches->len;
    if (most > 1)
        add_stretch(work, work->file.end, work->file.end);
}

GArray *count_ahead(Recording *recording, Tasks *tasks, const ReadRequest *request,
                    const Preload *preload, uint64_t surveyed)
{
    Work work = {{recording, tasks, request, {0, UINT64_MAX}, recording_machine(recording)},
                 preload,
                 g_array_index(recording->files, Range, 0),
                 surveyed,
                 .stretches = g_array_new(FALSE, FALSE, sizeof(Stretch))};
    g_array_set_clear_func(work.stretches, stretch_clear);
    uint64_t worthwhile = (work.file.end - surveyed) / PIECE_SIZE / LEAST_PIECES_EACH;
    if (!worthwhile || recording->files->len > 1 || time_range_is_set(&request->options.time) ||
        tasks_change_count(tasks) > MOST_CHANGES || !tally_only_repeats(recording))
        return work.stretches;
    recording_name_events(recording);
    tasks_replay(tasks);
    divide(&work, MIN(parallel_jobs(request->options.jobs), worthwhile));
    parallel_for(work.stretches->len, work.stretches->len, count_task, &work);
    if (work.remainder.end == work.file.end)
        g_array_set_size(work.stretches, work.fixed_count);
    return work.stretches;
}
