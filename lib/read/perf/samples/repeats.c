#include "read/perf/samples/repeats.h"

#include "read/perf/samples/accesses.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A signature covers these. Where a sample has or a profile keeps any more, the cache stays out. */
enum {
    NEEDED_FIELDS = HAS_IP | HAS_TID | HAS_TIME,
    KNOWN_FIELDS = NEEDED_FIELDS | HAS_IDENTIFIER | HAS_ID | HAS_STREAM_ID | HAS_CPU | HAS_PERIOD |
                   HAS_CALLCHAIN,
    KNOWN_KEEP = KEEP_COMM | KEEP_PID | KEEP_TID | KEEP_CPU | KEEP_CALLER | KEEP_STACK |
                 KEEP_ACCESS | KEEP_LEVEL | KEEP_DATA,
};
_Static_assert(sizeof(SampleKey) == 40,
               "give the new part of the key a Keep flag, or else add it to the signature");
_Static_assert(MOST_EVENTS <= 1 << 12, "an event has 12 bits of the signature");

enum {
    WORD = sizeof(uint64_t),
    LEAST_BUCKET_BITS = 10,
    MOST_BUCKET_BITS = 16,
    BYTES_PER_BUCKET = 512,
};

/* What the repeats of one sample have added up to. */
typedef struct {
    Signature signature;
    uint64_t period;
    uint32_t samples;
    uint32_t count;
} Sum;

/* One cache line. */
typedef struct {
    Sum sums[2];
} Bucket;

typedef struct {
    const uint8_t *start; /* of the record */
    Signature signature;
    uint64_t period;
    Sum *bucket;
} Lookup;

struct Repeats {
    const Recording *recording;
    Resolver *resolver;
    TimeSpan window;
    Keep kept;
    unsigned bucket_bits;
    Bucket *buckets; /* in the same allocation, from the start of a cache line */
    bool has_stale_links;
};

Repeats *repeats_new(const Recording *recording, Resolver *resolver, TimeSpan window, uint64_t size)
{
    Keep kept = resolver->profile->kept;
    if (!recording->has_times || recording->swapped || kept & ~KNOWN_KEEP)
        return NULL;
    /* Trimming the accesses would renumber the counts. */
    if (kept & KEEP_ACCESS && recording_has_fields(recording, ACCESS_FIELDS))
        return NULL;
    unsigned bits =
        CLAMP(g_bit_storage(size / BYTES_PER_BUCKET), LEAST_BUCKET_BITS, MOST_BUCKET_BITS);
    Repeats *repeats = g_malloc0(sizeof *repeats + sizeof(Bucket) + (sizeof(Bucket) << bits));
    uint8_t *rest = (uint8_t *)(repeats + 1);
    *repeats = (Repeats){recording, resolver, window,
                         kept,      bits,     (void *)(rest + -(uintptr_t)rest % sizeof(Bucket))};
    repeats->has_stale_links = recording_machine(recording) == MACHINE_PPC64;
    return repeats;
}

static void flush_sum(Repeats *repeats, Sum *sum)
{
    if (sum->samples)
        profile_add_to_count(repeats->resolver->profile, sum->count,
                             (Amount){sum->samples, sum->period});
    sum->samples = sum->period = 0;
}

void repeats_finish(Repeats *repeats)
{
    if (!repeats)
        return;
    for (size_t i = 0; i < (size_t)1 << repeats->bucket_bits; i++) {
        flush_sum(repeats, &repeats->buckets[i].sums[0]);
        flush_sum(repeats, &repeats->buckets[i].sums[1]);
    }
    g_free(repeats);
}

/* This hash only chooses where to look. */
static Sum *bucket_of(const Repeats *repeats, Signature signature)
{
    uint64_t hash = (signature.words[0] + (signature.words[1] >> 12)) * 0x9e3779b97f4a7c15;
    return repeats->buckets[hash >> (64 - repeats->bucket_bits)].sums;
}

static bool are_equal(Signature a, Signature b)
{
    return ((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1])) == 0;
}

static bool is_none(Signature signature)
{
    return are_equal(signature, (Signature){0});
}

/* A new sample takes the place of the one with fewer repeats. */
void repeats_remember(Repeats *repeats, Signature signature, uint32_t count)
{
    Sum *sums = bucket_of(repeats, signature);
    if (is_none(signature) || are_equal(sums[0].signature, signature) ||
        are_equal(sums[1].signature, signature))
        return;
    Sum *sum = &sums[!is_none(sums[0].signature) && sums[1].samples <= sums[0].samples];
    flush_sum(repeats, sum);
    *sum = (Sum){signature, .count = count};
}

/* A word of bytes that a cursor has vouched for. */
static uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    Cursor field = cursor_over(bytes + offset, WORD, false);
    return cursor_u64(&field);
}

/* With equal chains the rest is still compared exactly. Others need a 128-bit collision. */
static Signature with_chain(Signature signature, Cursor chain)
{
    XXH128_hash_t hash = XXH3_128bits(chain.at, cursor_left(&chain));
    return (Signature){{signature.words[0] ^ hash.low64, signature.words[1] ^ hash.high64}};
}

static bool is_known_event(const Attr *attr)
{
    return attr && (attr->fields & NEEDED_FIELDS) == NEEDED_FIELDS &&
           !(attr->fields & ~(uint64_t)KNOWN_FIELDS) && !attr->defers_chains && !attr->is_off_cpu;
}

/* False if the sample is not for the cache. */
static bool prepare_lookup(const Repeats *repeats, const Attr *attr, const Record *record,
                           Lookup *sample)
{
    Cursor body = {record->body.at, record->body.end}, chain = {0};
    const uint8_t *fixed = cursor_bytes(&body, attr->offsets.end);
    if (attr->fields & HAS_CALLCHAIN)
        chain = cursor_take(&body, cursor_u64(&body), WORD);
    if (body.failed)
        return false;

    Cursor head = cursor_over(fixed + attr->offsets.ip, 3 * WORD, false);
    uint64_t ip = cursor_u64(&head);
    int32_t pid = (int32_t)cursor_u32(&head), tid = (int32_t)cursor_u32(&head);
    uint64_t time = cursor_u64(&head);
    uint64_t cpu =
        repeats->kept & KEEP_CPU && attr->fields & HAS_CPU ? word_at(fixed, attr->offsets.cpu) : 0;
    if (!time_span_holds(repeats->window, time) || cpu > UINT16_MAX)
        return false;

    sample->period =
        attr->fields & HAS_PERIOD ? word_at(fixed, attr->offsets.end - WORD) : attr->period;
    uint64_t task = resolve_task(repeats->resolver, pid, tid, time)->id;
    uint64_t mode = (record->misc & MISC_MODE_MASK) << 1 | !!(record->misc & MISC_EXACT_IP);
    Signature signature = {{ip, task << 32 | cpu << 16 | attr->event << 4 | mode}};
    bool is_mended = repeats->has_stale_links || record->misc & MISC_EXACT_IP;
    /* Until a chain is mended, any of its words may be the nearest callers. */
    if (repeats->kept & (KEEP_CALLER | KEEP_STACK) && cursor_left(&chain))
        signature =
            with_chain(signature, is_mended ? chain : chain_kept_part(chain, repeats->kept));
    sample->signature = signature;
    sample->bucket = bucket_of(repeats, signature);
    return true;
}

static bool add_repeat(Repeats *repeats, const Lookup *sample)
{
    Sum *sum = &sample->bucket[!are_equal(sample->bucket[0].signature, sample->signature)];
    if (!are_equal(sum->signature, sample->signature))
        return false;
    sum->period += sample->period;
    if (G_UNLIKELY(++sum->samples == UINT32_MAX))
        flush_sum(repeats, sum);
    return true;
}

/*
 * All buckets of a batch are fetched before any is read, so that their cache misses overlap.
 * `only` is the recording's one event, or NULL.
 */
static size_t prepare_batch(const Repeats *repeats, const Attr *only, Stream *stream, Lookup *batch)
{
    Cursor unread = stream_at_hand(stream);
    unread.swapped = unread.failed = false; /* as they are, but this tells the compiler */
    Lookup *next = batch;
    for (Record record; next->start = unread.at, next < batch + MOST_IN_BATCH; next++) {
        if (!stream_take_sample(&unread, &record))
            break;
        const Attr *attr = only ?: recording_sample_attr(repeats->recording, &record);
        if (!is_known_event(attr) || !prepare_lookup(repeats, attr, &record, next))
            break;
        __builtin_prefetch(next->bucket);
    }
    stream_advance(stream, next->start, (size_t)(next - batch));
    return (size_t)(next - batch);
}

/* Copies let the compiler keep their fields in registers, and test them once. */
static size_t prepare_next_batch(Repeats repeats, Stream *stream, Lookup *batch)
{
    if (repeats.recording->needs_ids)
        return prepare_batch(&repeats, NULL, stream, batch);
    Attr only = *(const Attr *)repeats.recording->attrs->pdata[0];
    return prepare_batch(&repeats, &only, stream, batch);
}

/* Flattened, since this loop is most of the second pass. */
__attribute__((flatten)) size_t repeats_take(Repeats *repeats, Stream *stream,
                                             NewSample *new_samples)
{
    Lookup batch[MOST_IN_BATCH + 1]; /* the last only marks the end */
    size_t count = 0;
    for (size_t size; count == 0 && (size = prepare_next_batch(*repeats, stream, batch)) > 0;) {
        for (const Lookup *sample = batch; sample < batch + size; sample++) {
            if (G_LIKELY(add_repeat(repeats, sample)))
                continue;
            new_samples[count] = (NewSample){sample->signature};
            record_take(&(Cursor){sample[0].start, sample[1].start}, RECORD_SAMPLE,
                        &new_samples[count++].record);
        }
    }
    return count;
}
