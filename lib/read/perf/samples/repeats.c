#include "read/perf/samples/repeats.h"

#include "base/table_memory.h"
#include "read/perf/samples/stacks.h"

enum {
    WORD = sizeof(uint64_t),
    NEEDED_FIELDS = HAS_IP | HAS_TID | HAS_TIME,
    LEAST_BUCKET_BITS = 12,
    MOST_BUCKET_BITS = 15,
    BYTES_PER_BUCKET = 512,
    BATCH = 32,
};

/* What the repeats of one sample have added up to. */
typedef struct {
    uint64_t hash; /* zero if the place is free */
    uint64_t samples;
    uint64_t period;
    uint32_t count;
} Sum;

/* One cache line. */
typedef struct {
    Sum sums[2];
} Bucket;

typedef enum { CHAIN_NONE, CHAIN_INNERMOST, CHAIN_WHOLE } ChainPart;

/* Where one event's samples keep what matters, as offsets into their bodies. */
typedef struct {
    const Attr *attr;
    bool is_usable;
    bool has_period; /* just before the tail */
    size_t ip;       /* the thread and the time follow it */
    size_t cpu;      /* zero unless it is there, and kept */
    size_t tail;
    uint64_t event;  /* shifted, to go with a record's misc */
    ChainPart chain; /* how much of it bears on a count */
} Layout;

typedef struct {
    uint64_t hash; /* zero if the sample is outside the window of time */
    uint64_t period;
    uint64_t time;
    const uint8_t *record;
} Hashed;

struct Repeats {
    Bucket *buckets;
    unsigned bucket_bits;
    RepeatPlan plan;
    Layout layout; /* of the last sample */
    bool needs_layout;
    /* Samples that are no repeats, while they are still in the stream's window. */
    uint32_t new_count;
    uint64_t new_hashes[MOST_IN_BATCH];
    Record new_records[MOST_IN_BATCH];
};

Repeats *repeats_new(const RepeatPlan *plan, uint64_t size)
{
    unsigned bits =
        CLAMP(g_bit_storage(size / BYTES_PER_BUCKET), LEAST_BUCKET_BITS, MOST_BUCKET_BITS);
    Repeats *repeats = g_new(Repeats, 1);
    *repeats =
        (Repeats){table_memory_new0(sizeof(Bucket) << bits), bits, *plan, .needs_layout = true};
    return repeats;
}

void repeats_free(Repeats *repeats)
{
    g_free(repeats->buckets);
    g_free(repeats);
}

bool repeats_can_take(const Attr *attr, uint64_t tail_fields)
{
    uint64_t tail = attr->fields & tail_fields;
    return (attr->fields & NEEDED_FIELDS) == NEEDED_FIELDS &&
           (!tail || (tail == HAS_CALLCHAIN && !attr->defers_chains));
}

static Layout layout_of(const RepeatPlan *plan, const Attr *attr)
{
    if (!attr)
        return (Layout){0};
    Keep kept = plan->places->profile->kept;
    uint64_t tail = attr->fields & plan->tail_fields;
    return (Layout){
        .attr = attr,
        .is_usable = repeats_can_take(attr, plan->tail_fields),
        .has_period = attr->fields & HAS_PERIOD,
        .ip = attr_sample_offset(attr, HAS_IP),
        .cpu = attr->fields & HAS_CPU && kept & KEEP_CPU ? attr_sample_offset(attr, HAS_CPU) : 0,
        .tail = attr_sample_offset(attr, HAS_READ),
        .event = (uint64_t)attr->event << 16,
        .chain = !tail                                       ? CHAIN_NONE
                 : needs_only_innermost(kept, plan->machine) ? CHAIN_INNERMOST
                                                             : CHAIN_WHOLE,
    };
}

/* False if the sample's event is not for this path. */
static inline bool take_layout(Repeats *repeats, Record sample)
{
    const Attr *attr = recording_sample_attr(repeats->plan.recording, &sample);
    if (G_UNLIKELY(attr != repeats->layout.attr))
        repeats->layout = layout_of(&repeats->plan, attr);
    repeats->needs_layout = repeats->plan.recording->needs_ids || !repeats->layout.is_usable;
    return repeats->layout.is_usable;
}

/* A product is best mixed at its top, so that is turned to where the next word matters most. */
static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * 0x9e3779b97f4a7c15;
}

static inline Bucket *bucket_of(Repeats *repeats, uint64_t hash)
{
    return &repeats->buckets[hash >> (64 - repeats->bucket_bits)];
}

/* A word of bytes that a cursor has vouched for. */
static inline uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

/* A short chain repeats its last word, since a branch on its length would be mispredicted. */
static inline uint64_t mix_innermost(uint64_t hash, Cursor chain)
{
    size_t size = cursor_left(&chain);
    hash ^= size;
#pragma GCC unroll 8
    for (size_t end = WORD; end <= INNERMOST_WORDS * WORD; end += WORD)
        hash = mix(hash, word_at(chain.at - WORD, MIN(end, size))); /* if empty, its length */
    return hash;
}

/* In two lanes, so that one multiplication need not wait for the last. */
static inline uint64_t mix_whole(uint64_t hash, Cursor chain)
{
    size_t size = cursor_left(&chain);
    uint64_t other = size;
    for (size_t end = 2 * WORD; end <= size; end += 2 * WORD) {
        hash = mix(hash, word_at(chain.at, end - 2 * WORD));
        other = mix(other, word_at(chain.at, end - WORD));
    }
    return mix(mix(hash, word_at(chain.at - WORD, size)), other);
}

/* False if the sample is not for this path. */
static inline bool hash_sample(const RepeatPlan *plan, const Layout *layout, Record record,
                               Hashed *hashed)
{
    const uint8_t *fixed = cursor_bytes(&record.body, layout->tail);
    if (!fixed)
        return false;
    Cursor head = cursor_over(fixed + layout->ip, 3 * WORD, false);
    uint64_t ip = cursor_u64(&head);
    int32_t pid = (int32_t)cursor_u32(&head), tid = (int32_t)cursor_u32(&head);
    uint64_t time = hashed->time = cursor_u64(&head);
    if (time < plan->window.first || time > plan->window.last) {
        hashed->hash = 0;
        return true;
    }

    uint64_t task = places_task(plan->places, pid, tid, time)->hash;
    if (!task)
        return false;
    uint64_t hash = mix(mix(task, layout->event | record.misc), ip);
    if (layout->cpu)
        hash = mix(hash, word_at(fixed, layout->cpu));
    if (layout->chain) {
        Cursor chain = cursor_take(&record.body, cursor_u64(&record.body), WORD);
        if (chain.failed)
            return false;
        hash = layout->chain == CHAIN_WHOLE ? mix_whole(hash, chain)
                                            : mix_innermost(hash, chain_innermost(chain));
    }
    hashed->hash = hash | 1;
    hashed->period =
        layout->has_period ? word_at(fixed, layout->tail - WORD) : layout->attr->period;
    return true;
}

/* Hashes samples and starts to fetch their buckets, so that the cache misses overlap. */
__attribute__((flatten, noinline)) static size_t hash_batch(Repeats *repeats, Cursor *unread,
                                                            Hashed *batch)
{
    Cursor bytes = {unread->at, unread->end};
    Hashed *next = batch;
    for (Record record; next->record = bytes.at, next < batch + BATCH; next++) {
        if (!record_take(&bytes, RECORD_SAMPLE, &record) || record.type != RECORD_SAMPLE)
            break;
        stream_prefetch(&bytes);
        if (repeats->needs_layout && !take_layout(repeats, record))
            break;
        if (!hash_sample(&repeats->plan, &repeats->layout, record, next))
            break;
        __builtin_prefetch(bucket_of(repeats, next->hash));
    }
    unread->at = next->record;
    return (size_t)(next - batch);
}

static void pay_in(Repeats *repeats, const Sum *sum)
{
    if (sum->samples)
        profile_add_to_count(repeats->plan.places->profile, sum->count,
                             (Amount){sum->samples, sum->period});
}

/* A new sample takes the place of the one with fewer repeats. */
static void learn(Repeats *repeats, uint64_t hash, uint32_t count)
{
    Sum *sums = bucket_of(repeats, hash)->sums;
    if (sums[0].hash == hash || sums[1].hash == hash)
        return;
    Sum *sum = &sums[sums[0].hash && sums[1].samples <= sums[0].samples];
    pay_in(repeats, sum);
    *sum = (Sum){hash, .count = count};
}

static void count_new(Repeats *repeats)
{
    uint32_t indexes[MOST_IN_BATCH];
    repeats->plan.count_new(repeats->plan.data, repeats->new_records, repeats->new_count, indexes);
    for (uint32_t i = 0; i < repeats->new_count; i++)
        learn(repeats, repeats->new_hashes[i], indexes[i]);
    repeats->new_count = 0;
}

static void note_new(Repeats *repeats, const Hashed *hashed)
{
    Cursor bytes = {hashed[0].record, hashed[1].record};
    record_take(&bytes, RECORD_SAMPLE, &repeats->new_records[repeats->new_count]);
    repeats->new_hashes[repeats->new_count] = hashed->hash;
    if (++repeats->new_count == MOST_IN_BATCH)
        count_new(repeats);
}

/* Returns `span` with the batch's times. */
static TimeSpan add_batch(Repeats *repeats, const Hashed *batch, size_t size, TimeSpan span)
{
    for (const Hashed *hashed = batch; hashed < batch + size; hashed++) {
        span = time_span_join(span, (TimeSpan){hashed->time ?: UINT64_MAX, hashed->time});
        if (!hashed->hash)
            continue;
        Sum *sums = bucket_of(repeats, hashed->hash)->sums;
        Sum *sum = &sums[sums[0].hash != hashed->hash];
        if (G_UNLIKELY(sum->hash != hashed->hash)) {
            note_new(repeats, hashed);
            continue;
        }
        sum->samples++;
        sum->period += hashed->period;
    }
    return span;
}

SampleSummary repeats_take(Repeats *repeats, Stream *stream, const Record *first)
{
    SampleSummary taken = {.span = NO_TIME_SPAN};
    if (repeats->plan.recording->swapped || !repeats->plan.recording->has_times)
        return taken;
    Cursor unread = stream->current->unread;
    unread.at = first->body.at - RECORD_HEADER_SIZE;
    Hashed batch[BATCH + 1]; /* the last only marks the end */
    for (size_t size = BATCH; size == BATCH; taken.count += size) {
        size = hash_batch(repeats, &unread, batch);
        taken.span = add_batch(repeats, batch, size, taken.span);
    }
    if (taken.count == 0)
        return taken;
    count_new(repeats);
    stream->current->unread.at = unread.at;
    stream->next_number = first->number + taken.count;
    return taken;
}

void repeats_finish(Repeats *repeats)
{
    for (size_t i = 0; i < (size_t)1 << repeats->bucket_bits; i++) {
        pay_in(repeats, &repeats->buckets[i].sums[0]);
        pay_in(repeats, &repeats->buckets[i].sums[1]);
    }
}
