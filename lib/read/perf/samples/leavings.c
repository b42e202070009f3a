#include "read/perf/samples/leavings.h"

#include "profile/slices.h"
#include "read/perf/samples/futex.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { CACHE_SIZE = 1 << 10 };

/* All that the key of a plain sample in the kernel follows from. */
typedef struct {
    XXH128_hash_t chain;
    uint64_t ip;
    uint64_t data_source;
    uint64_t task_and_event;
    uint64_t cpu_and_slice;
} Likeness;

_Static_assert(sizeof(SampleKey) == 40, "add what the new part of the key follows from");

typedef struct {
    Likeness likeness;
    Leaving leaving;
} Entry;

struct Leavings {
    Resolver *resolver;
    Machine machine;
    CountTaker *take;
    void *data;
    Entry entries[CACHE_SIZE];
};

Leavings *leavings_new(Resolver *resolver, Machine machine, CountTaker *take, void *data)
{
    Leavings *leavings = g_new0(Leavings, 1);
    leavings->resolver = resolver;
    leavings->machine = machine;
    leavings->take = take;
    leavings->data = data;
    return leavings;
}

static void hand_on(const Leavings *leavings, const Entry *entry)
{
    if (entry->leaving.repeats.amount.samples)
        leavings->take(leavings->data, &entry->leaving.repeats);
}

void leavings_finish(Leavings *leavings)
{
    for (size_t i = 0; leavings && i < CACHE_SIZE; i++)
        hand_on(leavings, &leavings->entries[i]);
    g_free(leavings);
}

/* Its chain is its whole stack, and it has no data address. */
static bool is_plain(const Sample *sample, Machine machine)
{
    const Attr *attr = sample->attr;
    return sample->mode == MODE_KERNEL && !sample->is_exact && !attr->marker &&
           !attr->defers_chains &&
           !(attr->fields & (HAS_READ | HAS_BRANCH_STACK | HAS_STACK_USER)) && !sample->address &&
           !futex_call_in(sample, machine, &(FutexCall){0});
}

static bool are_alike(const Likeness *a, const Likeness *b)
{
    return XXH128_isEqual(a->chain, b->chain) && a->ip == b->ip &&
           a->data_source == b->data_source && a->task_and_event == b->task_and_event &&
           a->cpu_and_slice == b->cpu_and_slice;
}

Leaving *leavings_find(Leavings *leavings, const Sample *sample)
{
    if (!is_plain(sample, leavings->machine))
        return NULL;
    const Profile *profile = leavings->resolver->profile;
    uint64_t task = resolve_task(leavings->resolver, sample->pid, sample->tid, sample->moment)->id;
    uint64_t cpu = profile->kept & KEEP_CPU ? (uint32_t)sample->cpu : 0;
    Likeness likeness = {XXH3_128bits(sample->chain.at, cursor_left(&sample->chain)), sample->ip,
                         sample->data_source, task << 32 | sample->attr->event,
                         cpu << 32 | slice_at(&profile->origin, sample->time)};
    Entry *entry = &leavings->entries[(likeness.chain.low64 + task + cpu * 67) % CACHE_SIZE];
    if (G_UNLIKELY(!are_alike(&entry->likeness, &likeness))) {
        hand_on(leavings, entry);
        *entry = (Entry){likeness};
    }
    return &entry->leaving;
}
