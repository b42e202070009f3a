#include "read/perf/samples/spells.h"

#include "profile/slices.h"

#include <math.h>

/*
 * A thread that runs for longer than this after a marker, in nanoseconds, found that it need not
 * sleep there. The way to the sleep takes about five microseconds.
 */
enum { LONGEST_WAY_TO_SLEEP = 40000 };

static uint32_t flags_of(SpellKind kind, uint64_t nanoseconds)
{
    if (kind == SPELL_RUNNING)
        return 0;
    uint32_t step = 1 + (uint32_t)(log2((double)nanoseconds) * WAIT_STEPS_PER_OCTAVE);
    return step << WAIT_LENGTH_SHIFT | (kind == SPELL_PREEMPTED ? SAMPLE_PREEMPTED : 0);
}

void spell_tracker_open(SpellTracker *tracker)
{
    tracker->sums = g_array_new(FALSE, FALSE, sizeof(SpellSum));
    interner_init(&tracker->recent, offsetof(SpellSum, time), sizeof(SpellSum));
}

GArray *spell_tracker_close(SpellTracker *tracker)
{
    interner_list(&tracker->recent, tracker->sums);
    interner_clear(&tracker->recent);
    return g_steal_pointer(&tracker->sums);
}

/* Most spells lie in the same slice as the last. */
static void enter_slice(SpellTracker *tracker, uint64_t time)
{
    const Origin *origin = &tracker->profile->origin;
    if (time >= tracker->slice.first && time < tracker->slice.last)
        return;
    interner_list(&tracker->recent, tracker->sums);
    interner_empty(&tracker->recent);
    tracker->slice = (TimeSpan){time, slice_end(origin, time, UINT64_MAX)};
    tracker->slice_time = slice_at(origin, time);
}

/* As profile_add_span(). */
static void add_sums(SpellTracker *tracker, uint64_t start, uint64_t end)
{
    const Spell *spell = &tracker->spell;
    uint32_t cpu = (uint32_t)(tracker->profile->kept & KEEP_CPU ? spell->cpu : UNKNOWN_ID);
    uint64_t likeness[] = {(uint64_t)spell->key << 32 | flags_of(spell->kind, end - start),
                           (uint64_t)tracker->thread << 32 | cpu};
    for (uint64_t from = start, until; from < end; from = until) {
        enter_slice(tracker, from);
        until = MIN(tracker->slice.last, end);
        SpellSum *sum = interner_get(&tracker->recent, likeness, sizeof likeness);
        sum->time = tracker->slice_time;
        amount_add(&sum->amount, (Amount){from == start, until - from});
    }
}

static void release_later(SpellTracker *tracker)
{
    for (guint i = 0; tracker->later && i < tracker->later->len; i++)
        thread_moments_add(tracker->moments, &g_array_index(tracker->later, StoredMoment, i));
    g_clear_pointer(&tracker->later, g_array_unref);
}

/* Who held a lock within the window may show only after that, so moments are not cut down. */
bool spell_tracker_end(SpellTracker *tracker, uint64_t time)
{
    const Spell *spell = &tracker->spell;
    if (tracker->moments && spell->kind != SPELL_RUNNING && time > spell->start)
        thread_moments_add(
            tracker->moments,
            &(StoredMoment){spell->start, time - spell->start, spell->channel, spell->key,
                            tracker->thread, spell->cpu,
                            spell->kind == SPELL_ASLEEP ? MOMENT_ASLEEP : MOMENT_PREEMPTED});
    release_later(tracker);
    uint64_t start = MAX(spell->start, tracker->window.first),
             end = MIN(time, tracker->window.last);
    if (start < end)
        add_sums(tracker, start, end);
    return start < end;
}

void spell_tracker_drop_wait(SpellTracker *tracker)
{
    if (tracker->state != THREAD_OFF_CPU)
        return;
    tracker->unended++;
    tracker->state = THREAD_UNSEEN;
    release_later(tracker);
}

static void switch_in(SpellTracker *tracker, const Step *step)
{
    if (tracker->state == THREAD_OFF_CPU)
        spell_tracker_end(tracker, step->time);
    if (tracker->marker_expires && tracker->spell.kind == SPELL_PREEMPTED)
        tracker->marker_expires += step->time - tracker->spell.start;
    tracker->state = THREAD_ON_CPU;
    tracker->spell = (Spell){SPELL_RUNNING, step->cpu, step->time};
}

static void switch_out(SpellTracker *tracker, const Step *step)
{
    spell_tracker_drop_wait(tracker);
    bool is_asleep = step->kind == SWITCH_ASLEEP;
    const Step *at = tracker->is_leaving                                  ? &tracker->leaving
                     : is_asleep && step->time <= tracker->marker_expires ? &tracker->marker
                                                                          : step;
    if (is_asleep)
        tracker->marker_expires = 0;
    tracker->state = THREAD_OFF_CPU;
    tracker->spell = (Spell){is_asleep ? SPELL_ASLEEP : SPELL_PREEMPTED, at->cpu, step->time,
                             at->value, at->key};
    tracker->begun++;
}

static void take_switch(SpellTracker *tracker, const Step *step)
{
    if (tracker->state == THREAD_GONE && step->kind != SWITCH_BIRTH)
        return;
    /* A wait goes by the name that its thread had as it began, and a run by that at its end. */
    if (step->kind != SWITCH_IN || tracker->state != THREAD_OFF_CPU)
        tracker->thread = step->thread ?: tracker->thread;
    if (tracker->state == THREAD_ON_CPU && step->kind != SWITCH_IN && step->kind != SWITCH_BIRTH)
        spell_tracker_end(tracker, step->time);
    if (step->kind == SWITCH_IN) {
        switch_in(tracker, step);
    } else if (step->kind == SWITCH_ASLEEP || step->kind == SWITCH_PREEMPTED) {
        switch_out(tracker, step);
    } else {
        tracker->state = step->kind == SWITCH_EXIT ? THREAD_GONE : THREAD_UNSEEN;
        release_later(tracker);
    }
    tracker->is_leaving = false;
}

static void take_leaving(SpellTracker *tracker, const Step *step)
{
    spell_tracker_drop_wait(tracker);
    /* Two events may both sample one switch. */
    if (!tracker->is_leaving || !profile_moment_key(tracker->profile, tracker->leaving.key)->stack)
        tracker->leaving = *step;
    tracker->is_leaving = true;
}

/* One that wakes another takes back the last marker. */
static void take_marker(SpellTracker *tracker, const Step *step)
{
    spell_tracker_drop_wait(tracker);
    tracker->marker = *step;
    tracker->marker_expires = step->kind == STEP_MARKER ? step->time + LONGEST_WAY_TO_SLEEP : 0;
}

static void add_moment(SpellTracker *tracker, StoredMoment moment)
{
    if (!tracker->moments)
        return;
    if (tracker->state != THREAD_OFF_CPU) {
        thread_moments_add(tracker->moments, &moment);
        return;
    }
    tracker->later = tracker->later ?: g_array_new(FALSE, FALSE, sizeof moment);
    g_array_append_val(tracker->later, moment);
}

void spell_tracker_take(void *tracker, const Step *step)
{
    switch (step->kind) {
    case STEP_LEAVING:
        take_leaving(tracker, step);
        break;
    case STEP_MARKER:
        take_marker(tracker, step);
        break;
    case STEP_WAKING:
        take_marker(tracker, step);
        add_moment(tracker, (StoredMoment){step->time, 0, step->value, step->key, step->thread,
                                           step->cpu, MOMENT_WAKE});
        break;
    case STEP_SAMPLE:
        add_moment(tracker, (StoredMoment){step->time, step->value, 0, step->key, step->thread,
                                           step->cpu, MOMENT_SAMPLE});
        break;
    default:
        take_switch(tracker, step);
    }
}
