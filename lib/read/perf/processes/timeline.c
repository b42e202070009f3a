#include "read/perf/processes/timeline.h"

typedef struct {
    uint64_t time;
    int32_t id;
    uint32_t value;
} Change;

typedef struct {
    int64_t id;
    uint32_t value;
} Latest;

void timeline_init(Timeline *timeline)
{
    timeline->changes = g_array_new(FALSE, FALSE, sizeof(Change));
    interner_init(&timeline->latest, sizeof(int64_t), sizeof(Latest));
}

void timeline_clear(Timeline *timeline)
{
    g_array_unref(timeline->changes);
    interner_clear(&timeline->latest);
}

void timeline_set(Timeline *timeline, int32_t id, uint64_t time, uint32_t value)
{
    Change change = {time, id, value};
    g_array_append_val(timeline->changes, change);
    ((Latest *)interner_get(&timeline->latest, &(int64_t){id}, sizeof(int64_t)))->value = value;
}

uint32_t timeline_latest(const Timeline *timeline, int32_t id)
{
    uint32_t index = interner_find(&timeline->latest, &(int64_t){id}, sizeof(int64_t));
    return index == NOT_INTERNED ? 0 : ((Latest *)interner_item(&timeline->latest, index))->value;
}

static int compare_ids(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

void timeline_finish(Timeline *timeline)
{
    g_array_sort(timeline->changes, compare_ids); /* stable, so times stay in order */
    interner_clear(&timeline->latest);
}

uint32_t timeline_at(const Timeline *timeline, int32_t id, uint64_t time, TimeSpan *span)
{
    const Change *changes = (const Change *)timeline->changes->data;
    size_t later = 0;
    for (size_t end = timeline->changes->len; later < end;) {
        size_t middle = later + (end - later) / 2;
        if (changes[middle].id < id || (changes[middle].id == id && changes[middle].time <= time))
            later = middle + 1;
        else
            end = middle;
    }
    if (later < timeline->changes->len && changes[later].id == id)
        span->last = MIN(span->last, changes[later].time - 1);
    if (later == 0 || changes[later - 1].id != id)
        return 0;
    span->first = MAX(span->first, changes[later - 1].time);
    return changes[later - 1].value;
}
