#include "read/perf/samples/count.h"

#include "read/perf/samples/repeats.h"
#include "read/perf/samples/time_order.h"

enum {
    STACK_FIELDS = HAS_CALLCHAIN | HAS_BRANCH_STACK | HAS_STACK_USER,
    MEMORY_FIELDS = HAS_WEIGHT | HAS_WEIGHT_STRUCT | HAS_DATA_SRC,
    BYTES_PER_COUNT = 2048,
    MOST_EXPECTED = 1 << 15,
};

struct Tally {
    const TallyPlan *plan;
    Profile *profile;
    Places *places;
    Repeats *repeats;
    StackReader *stacks;    /* NULL unless stacks are kept */
    AccessReader *accesses; /* NULL unless they are kept, and samples have them */
    Sequence *sequence;
    uint64_t tail_fields; /* those that make it worth decoding the rest of a sample */
    Interner counters;
    Interner levels;
    uint64_t unreadable;
};

/* The last value of a counter that samples read. */
typedef struct {
    uint64_t id;
    int64_t tid; /* where each thread has its own */
    uint64_t total;
} Counter;

typedef struct {
    uint64_t data_source;
    StringId name;
} Level;

static bool keeps_stacks(Keep keep)
{
    return keep & (KEEP_CALLER | KEEP_STACK);
}

static bool reads_accesses(const Recording *recording)
{
    for (guint i = 0; recording->profile->kept & KEEP_ACCESS && i < recording->attrs->len; i++)
        if (((const Attr *)recording->attrs->pdata[i])->fields & ACCESS_FIELDS)
            return true;
    return false;
}

static uint64_t tail_fields_of(const Recording *recording)
{
    return HAS_READ | MEMORY_FIELDS | (keeps_stacks(recording->profile->kept) ? STACK_FIELDS : 0) |
           (reads_accesses(recording) ? ACCESS_FIELDS : 0);
}

bool tally_only_repeats(const Recording *recording)
{
    uint64_t tail_fields = tail_fields_of(recording);
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (!repeats_can_take(attr, tail_fields) || attr->tracks_switches ||
            attr->type == TYPE_TRACEPOINT)
            return false;
    }
    return recording->has_times && !recording->swapped;
}

bool tally_needs_all(const TallyPlan *plan, uint64_t samples)
{
    const Recording *recording = plan->recording;
    Keep keep = recording->profile->kept;
    /* Which addresses find room in a profile depends on all those before them. */
    if (plan->waits.source || (reads_accesses(recording) && samples >= MOST_DATA_ACCESSES))
        return true;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if ((attr->fields & HAS_READ) || (attr->defers_chains && keeps_stacks(keep)))
            return true;
    }
    return false;
}

static void count_new(void *data, Record *records, uint32_t size, uint32_t *indexes);

Tally *tally_new(const TallyPlan *plan, Profile *profile, uint64_t size)
{
    Tally *tally = g_new(Tally, 1);
    *tally =
        (Tally){plan, profile, places_new(plan->tasks, profile),
                .tail_fields = plan->waits.source ? UINT64_MAX : tail_fields_of(plan->recording)};
    /* Growing in steps would leave as much memory behind again. */
    size_t expected = MIN(size / BYTES_PER_COUNT, MOST_EXPECTED);
    interner_reserve(&profile->locations, expected);
    interner_reserve(&profile->counts, expected);
    if (keeps_stacks(profile->kept))
        tally->stacks =
            stack_reader_new(tally->places, plan->machine, plan->request->store, plan->code.images);
    if (reads_accesses(plan->recording))
        tally->accesses = access_reader_new(tally->places, plan->machine, &plan->code);
    tally->repeats = repeats_new(&(RepeatPlan){plan->recording, plan->machine, tally->places,
                                               tally->tail_fields, plan->window, count_new, tally},
                                 size);
    tally->sequence = sequence_new(profile, tally->stacks, &plan->waits);
    interner_init(&tally->counters, offsetof(Counter, total), sizeof(Counter));
    interner_init(&tally->levels, sizeof(uint64_t), sizeof(Level));
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    interner_clear(&tally->levels);
    interner_clear(&tally->counters);
    sequence_free(tally->sequence);
    access_reader_free(tally->accesses);
    stack_reader_free(tally->stacks);
    repeats_free(tally->repeats);
    g_free(tally->places);
    g_free(tally);
}

static StringId level_of(Tally *tally, uint64_t data_source)
{
    uint32_t known = tally->levels.count;
    Level *level = interner_get(&tally->levels, &data_source, sizeof data_source);
    if (tally->levels.count > known) {
        g_autofree char *name = level_name(data_source);
        level->name = string_pool_id(tally->profile->strings, name);
    }
    return level->name;
}

static bool is_in_window(const Tally *tally, uint64_t time)
{
    return time >= tally->plan->window.first && time <= tally->plan->window.last;
}

static Step step_of(const Tally *tally, const Sample *sample, const SampleTail *tail, Count count)
{
    Step step = {sample->time, STEP_SAMPLE, sample->tid, .sample = count,
                 .in_user_mode = sample->mode == MODE_USER};
    step.is_deferred = sample->attr->defers_chains && tally->stacks &&
                       chain_is_deferred(tail->chain, &step.cookie);
    return step;
}

static void add_count(Tally *tally, const Sample *sample, const SampleTail *tail,
                      const Count *count)
{
    if (!is_in_window(tally, sample->time))
        return;
    if (G_UNLIKELY(sample->attr->defers_chains)) {
        Step step = step_of(tally, sample, tail, *count);
        if (step.is_deferred) {
            sequence_add(tally->sequence, &step);
            return;
        }
    }
    profile_add_count(tally->profile, count->key, count->amount);
}

/* A sample that is taken as a thread leaves the CPU says where it waits. */
static void queue_leaving(Tally *tally, const Sample *sample, const SampleTail *tail, Count count)
{
    Step step = step_of(tally, sample, tail, count);
    step.kind = STEP_LEAVING;
    Switch traced;
    if (tally->plan->waits.source == WAITS_FROM_RECORDS) {
        sequence_add(tally->sequence, &step);
    } else if (switch_parse(tail->raw, &traced)) {
        step.tid = traced.leaves;
        sequence_add(tally->sequence, &step);
        step.kind = traced.how;
        sequence_add(tally->sequence, &step);
        sequence_add(tally->sequence, &(Step){sample->time, STEP_IN, traced.arrives});
    }
}

static void queue_switch(Tally *tally, const Record *record)
{
    Trailer trailer = recording_trailer(tally->plan->recording, record);
    Step step = {trailer.time, STEP_IN, trailer.tid};
    if (record->misc & MISC_SWITCH_OUT) {
        const Task *task = places_task(tally->places, trailer.pid, trailer.tid, trailer.time);
        step.kind = record->misc & MISC_SWITCH_PREEMPTED ? STEP_PREEMPTED : STEP_ASLEEP;
        step.sample.key = (SampleKey){.thread = task->thread, .cpu = trailer.cpu};
    }
    sequence_add(tally->sequence, &step);
}

static void queue_for_waits(Tally *tally, Record *record)
{
    if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
        queue_switch(tally, record);
    } else if (record->type == RECORD_EXIT || record->type == RECORD_FORK) {
        Step step = {recording_trailer(tally->plan->recording, record).time,
                     record->type == RECORD_EXIT ? STEP_EXIT : STEP_BIRTH};
        cursor_skip(&record->body, 2 * sizeof(uint32_t)); /* its pid, and its parent's */
        step.tid = (int32_t)cursor_u32(&record->body);
        sequence_add(tally->sequence, &step);
    }
}

/* A sample that reads counters stands for each, with what it counted since the last as its period.
 */
static void add_counters(Tally *tally, const Sample *sample, const SampleTail *tail, Count count)
{
    Cursor values = tail->counters;
    for (CounterValue value; sample_take_counter(sample, &values, &value);) {
        const Attr *attr = recording_attr_by_id(tally->plan->recording, value.id);
        if (!attr) {
            tally->unreadable++;
            continue;
        }
        Counter key = {value.id, sample->attr->inherited ? sample->tid : UNKNOWN_ID};
        Counter *counter = interner_get(&tally->counters, &key, offsetof(Counter, total));
        count.key.event = attr->event;
        count.amount.period = value.total > counter->total ? value.total - counter->total : 0;
        counter->total = value.total;
        if (count.amount.period)
            add_count(tally, sample, tail, &count);
    }
}

static void count_with_tail(Tally *tally, Record *record, const Task *task, const Sample *sample,
                            Count count)
{
    SampleTail tail;
    sample_parse_tail(&record->body, sample->attr, &tail);
    if (record->body.failed) {
        tally->unreadable++;
        return;
    }
    if (tally->stacks)
        count.key.stack = stack_of_sample(tally->stacks, task, sample, &tail);
    if (tail.data_source)
        count.key.level = level_of(tally, tail.data_source);
    bool is_leaving =
        tally->plan->waits.source && attr_marks_switches(sample->attr, tally->profile);
    if (tally->accesses && (is_leaving || is_in_window(tally, sample->time)))
        count.key.access = access_of_sample(tally->accesses, task, sample, &tail, &count.key);
    if (is_leaving)
        queue_leaving(tally, sample, &tail, count);
    else
        sequence_note_running(tally->sequence, sample->tid, sample->time);
    count.amount.weight = tail.weight;
    if (sample->attr->fields & HAS_READ)
        add_counters(tally, sample, &tail, count);
    else
        add_count(tally, sample, &tail, &count);
}

static const Task *task_of(Tally *tally, const Record *record, const Sample *sample)
{
    return places_task(tally->places, sample->pid, sample->tid,
                       recording_moment(tally->plan->recording, record, sample->time));
}

static bool has_plain_chain(const Tally *tally, const Attr *attr)
{
    return (attr->fields & tally->tail_fields) == HAS_CALLCHAIN && tally->stacks &&
           !attr->defers_chains;
}

static bool parse_sample(const Tally *tally, Record *record, Sample *sample)
{
    sample->attr = recording_sample_attr(tally->plan->recording, record);
    return sample->attr && sample_parse(record, sample);
}

/* All of a sample's count, unless it has a tail that is more than a call chain. */
static Count count_of(Tally *tally, Record *record, const Sample *sample, LocationId location)
{
    const Task *task = task_of(tally, record, sample);
    Count count = {
        .key = {.event = sample->attr->event,
                .thread = task->thread,
                .cpu = sample->cpu,
                .location = location,
                .flags = record->misc & MISC_EXACT_IP ? SAMPLE_EXACT : 0},
        .amount = {.samples = 1, .period = sample->period},
    };
    if (has_plain_chain(tally, sample->attr))
        count.key.stack = stack_of_plain_chain(tally->stacks, task, sample, &record->body);
    return count;
}

static void count_sample(Tally *tally, Record *record)
{
    Sample sample;
    if (!parse_sample(tally, record, &sample)) {
        tally->unreadable++;
        return;
    }
    SpaceId space = task_space(task_of(tally, record, &sample), sample.mode);
    Count count =
        count_of(tally, record, &sample, places_location(tally->places, space, sample.ip, false));
    if (record->body.failed)
        tally->unreadable++;
    else if (sample.attr->fields & tally->tail_fields && !has_plain_chain(tally, sample.attr))
        count_with_tail(tally, record, task_of(tally, record, &sample), &sample, count);
    else if (is_in_window(tally, sample.time))
        profile_add_count(tally->profile, count.key, count.amount);
}

/* New samples miss every cache, so each step is taken for all of them and the misses overlap. */
static void count_new(void *data, Record *records, uint32_t size, uint32_t *indexes)
{
    Tally *tally = data;
    Sample samples[MOST_IN_BATCH];
    Location locations[MOST_IN_BATCH];
    Count counts[MOST_IN_BATCH];
    for (uint32_t i = 0; i < size; i++) {
        if (!parse_sample(tally, &records[i], &samples[i]))
            g_assert_not_reached();
        SpaceId space = task_space(task_of(tally, &records[i], &samples[i]), samples[i].mode);
        locations[i] = places_locate(tally->places, space, samples[i].ip, false);
    }
    interner_prefetch(&tally->profile->locations, locations, sizeof(Location), sizeof(Location),
                      size);
    for (uint32_t i = 0; i < size; i++)
        counts[i] = count_of(tally, &records[i], &samples[i],
                             profile_add_location(tally->profile, &locations[i]));
    profile_add_counts(tally->profile, counts, size, indexes);
}

static void queue_user_stack(Tally *tally, Record *record)
{
    Trailer trailer = recording_trailer(tally->plan->recording, record);
    uint64_t cookie = cursor_u64(&record->body);
    Cursor chain = cursor_take(&record->body, cursor_u64(&record->body), sizeof(uint64_t));
    const Task *task = places_task(tally->places, trailer.pid, trailer.tid, trailer.time);
    sequence_add(tally->sequence, &(Step){trailer.time, STEP_USER_STACK, trailer.tid, cookie,
                                          .stack = stack_of_deferred(tally->stacks, task, chain)});
}

static void take_other_record(Tally *tally, Record *record)
{
    if (record->type == RECORD_CALLCHAIN_DEFERRED && tally->stacks)
        queue_user_stack(tally, record);
    else if (record->type == RECORD_FINISHED_ROUND)
        sequence_end_round(tally->sequence);
    else if (tally->plan->waits.source)
        queue_for_waits(tally, record);
}

void tally_piece(Tally *tally, const Range *piece)
{
    g_auto(Stream) stream;
    stream_init(&stream, piece, tally->plan->recording->swapped);
    for (Record record; stream_next(&stream, &record);) {
        if (record.type != RECORD_SAMPLE)
            take_other_record(tally, &record);
        else if (!repeats_take(tally->repeats, &stream, &record).count)
            count_sample(tally, &record);
    }
}

void tally_note_tasks(Tally *tally, GHashTable *ids)
{
    tally->places->met = ids;
}

SampleSummary tally_known_samples(Tally *tally, Stream *stream, const Record *first)
{
    tally->places->refuses_strangers = true;
    SampleSummary taken = repeats_take(tally->repeats, stream, first);
    tally->places->refuses_strangers = false;
    return taken;
}

uint64_t tally_finish(Tally *tally)
{
    repeats_finish(tally->repeats);
    sequence_finish(tally->sequence);
    return tally->unreadable;
}
