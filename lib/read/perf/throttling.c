#include "read/perf/throttling.h"

#include "base/text.h"

#include <math.h>

/* In nanoseconds, at 100 Hz. A longer gap means that the thread was off the CPU for the rest. */
enum { LONGEST_TICK = 10000000 };

static const double NOTABLE_SHARE = 0.01;

/* A time in which one counter was stopped. */
typedef struct {
    const Attr *attr;
    uint64_t start;
    uint32_t length;
    uint32_t run_before; /* since its previous gap, if that was within a tick; else zero */
} Gap;

/* An event on one thread or CPU. Its records are in order of time. */
typedef struct {
    uint64_t stream_id;
    uint64_t stopped; /* zero while it runs */
    uint64_t resumed;
} CounterState;

struct Throttling {
    Interner counters;
    GArray *gaps;
};

Throttling *throttling_new(void)
{
    Throttling *throttling = g_new(Throttling, 1);
    interner_init(&throttling->counters, sizeof(uint64_t), sizeof(CounterState));
    throttling->gaps = g_array_new(FALSE, FALSE, sizeof(Gap));
    return throttling;
}

void throttling_free(Throttling *throttling)
{
    interner_clear(&throttling->counters);
    g_array_unref(throttling->gaps);
    g_free(throttling);
}

void throttling_take(Throttling *throttling, const Recording *recording, Record *record)
{
    uint64_t time = cursor_u64(&record->body);
    const Attr *attr = recording_attr_by_id(recording, cursor_u64(&record->body));
    uint64_t stream_id = cursor_u64(&record->body);
    if (!attr || record->body.failed)
        return;
    CounterState *counter = interner_get(&throttling->counters, &stream_id, sizeof stream_id);
    if (record->type == RECORD_THROTTLE) {
        counter->stopped = time;
        return;
    }
    if (counter->stopped && time > counter->stopped) {
        uint64_t run = counter->stopped - counter->resumed;
        Gap gap = {attr, counter->stopped, (uint32_t)MIN(time - counter->stopped, LONGEST_TICK),
                   run <= LONGEST_TICK ? (uint32_t)run : 0};
        g_array_append_val(throttling->gaps, gap);
    }
    *counter = (CounterState){stream_id, .resumed = time};
}

/* An event's gaps within the window, in nanoseconds. */
typedef struct {
    double stopped;
    double between;
} Times;

/* For how long the event counted. Failing all else, one thread is taken to have run throughout. */
static double counted_time(const Profile *profile, const Event *event, Amount total, Times times)
{
    if (event->in_nanoseconds)
        return (double)total.period;
    if (event->frequency)
        return (double)total.samples * 1e9 / (double)event->frequency;
    return fmax(times.between, (double)profile->origin.duration - times.stopped);
}

static void report_event(Profile *profile, EventId id, Times times)
{
    Event *event = profile_event(profile, id);
    Amount total = profile_total(profile, id);
    double counted = counted_time(profile, event, total, times);
    double ratio = counted > 0 ? times.stopped / counted : 1;
    double share = ratio / (1 + ratio);
    event->throttled_period = (uint64_t)fmin((double)total.period * ratio, 0x1p62);
    diagnose(profile->diagnostics, share >= NOTABLE_SHARE ? SEVERITY_WARNING : SEVERITY_DETAIL,
             "%s: the kernel throttled %s for up to %s s, about %s%% of its time, which is in no "
             "sample; record with a lower -F, or raise kernel.perf_event_max_sample_rate",
             profile->origin.name, event->name, text_decimal(times.stopped / 1e9, 3).text,
             text_decimal(100 * share, share < 0.1).text);
}

void throttling_report(const Throttling *throttling, Profile *profile)
{
    g_autofree Times *times = g_new0(Times, profile->events->len);
    for (guint i = 0; i < throttling->gaps->len; i++) {
        const Gap *gap = &g_array_index(throttling->gaps, Gap, i);
        if (!time_span_holds(profile->window, gap->start))
            continue;
        times[gap->attr->event].stopped += gap->length;
        times[gap->attr->event].between += gap->run_before;
    }
    for (EventId id = 0; id < profile->events->len; id++)
        if (times[id].stopped > 0)
            report_event(profile, id, times[id]);
}
