#include "holders/tenures.h"

#include "image/ranges.h"

/* In nanoseconds. */
enum {
    LONGEST_RACE = 10000,        /* a sleep so soon after a wake-up may be the one that it ends */
    LONGEST_HANDOVER = 10000000, /* that is assumed where wake-ups were not recorded */
};

/* Without wake-ups, a lock is known to be free only if the code shows this much of its sections. */
static const double LEAST_BOUNDED = 0.9;

/* A contest's waits, as they are gone through in order. */
typedef struct {
    const Contests *contests;
    Contest *contest;
    guint next;
    uint64_t latest_end; /* of those before the next */
} Queue;

static const Span *wait_at(const Queue *queue, guint index)
{
    return index < queue->contest->waits->len ? &g_array_index(queue->contest->waits, Span, index)
                                              : NULL;
}

static void pass_until(Queue *queue, uint64_t time)
{
    for (const Span *wait; (wait = wait_at(queue, queue->next)) && wait->start < time;
         queue->next++)
        queue->latest_end = MAX(queue->latest_end, wait->end);
}

/* When the releasing thread's own last wait for the lock ended, if after `since`; else zero. */
static uint64_t own_wait_end(const Queue *queue, const Occasion *release, uint64_t since)
{
    for (const Moment *moment = release->moment;
         moment-- > release->track->moments && moment_end(moment) > since;)
        if (moment_is_spell(moment) && contest_awaited(queue->contests, moment) == queue->contest)
            return moment_end(moment);
    return 0;
}

/* Only a sleeper who is still there at the release shows that there was no other before it. */
static uint64_t tenure_start(const Queue *queue, const Occasion *release, uint64_t since)
{
    uint64_t acquired = own_wait_end(queue, release, since);
    if (acquired && queue->latest_end >= release->time)
        return acquired;
    const Span *wait;
    for (guint i = queue->next; (wait = wait_at(queue, i)) && wait->start < release->time; i++)
        if (wait->end >= release->time)
            return MAX(wait->start, acquired);
    return release->time;
}

static void add_handover(Queue *queue, uint64_t start, uint64_t end)
{
    const Span *sleep = wait_at(queue, queue->next);
    end = sleep ? MIN(end, sleep->start) : end;
    if (start < end)
        g_array_append_vals(queue->contest->handovers, &(Span){start, end}, 1);
}

static uint64_t first_end_after(const Contest *contest, uint64_t time)
{
    uint64_t first = UINT64_MAX;
    for (guint i = 0; i < contest->waits->len; i++) {
        uint64_t end = g_array_index(contest->waits, Span, i).end;
        first = end > time ? MIN(first, end) : first;
    }
    return first == UINT64_MAX ? time : first;
}

static void follow_releases(Contests *contests, Contest *contest)
{
    Queue queue = {contests, contest};
    uint64_t last = 0;
    for (guint i = 0; i < contest->releases->len; i++) {
        const Occasion *release = &g_array_index(contest->releases, Occasion, i);
        uint64_t start = tenure_start(&queue, release, last);
        if (start < release->time)
            g_array_append_vals(contests->tenures, &(Tenure){start, *release, contest}, 1);
        if (i > 0)
            add_handover(&queue, last, start);
        last = release->time;
        pass_until(&queue, saturating_add(last, LONGEST_RACE));
    }
    add_handover(&queue, last, first_end_after(contest, last));
}

/* The end of a wait in which no holder is seen is then the time that it took to get a CPU. */
static void assume_handovers(const Contests *contests, Contest *contest)
{
    double waited = 0;
    for (guint i = 0; i < contest->waits->len; i++)
        waited += (double)(g_array_index(contest->waits, Span, i).end -
                           g_array_index(contest->waits, Span, i).start);
    if (contests->sightings->has_blind_sleeps ||
        (double)contest->unbounded > (1 - LEAST_BOUNDED) * waited)
        return;
    for (guint i = 0; i < contest->waits->len; i++) {
        Span wait = g_array_index(contest->waits, Span, i);
        wait.start = wait.end - MIN(wait.end - wait.start, LONGEST_HANDOVER);
        g_array_append_val(contest->handovers, wait);
    }
}

static int compare_tenures(const void *left, const void *right)
{
    const Tenure *a = left, *b = right;
    if (a->release.track != b->release.track)
        return a->release.track < b->release.track ? -1 : 1;
    return (a->release.time > b->release.time) - (a->release.time < b->release.time)
               ?: (a->start > b->start) - (a->start < b->start);
}

void tenures_find(Contests *contests)
{
    for (guint i = 0; i < contests->all->len; i++) {
        Contest *contest = contests->all->pdata[i];
        if (contest->releases->len)
            follow_releases(contests, contest);
        else if (!contest->holder && !g_hash_table_contains(contests->woken_rows, contest->row))
            assume_handovers(contests, contest);
    }
    g_array_sort(contests->tenures, compare_tenures);
}
