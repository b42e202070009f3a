#include "read/perf/samples/switches.h"

#include "base/text.h"
#include "profile/spells.h"

enum { LONGEST_SWITCH = 1000000 }; /* nanoseconds: a sample this soon after one may be part of it */

/*
 * A thread that runs for longer than this after a marker, in nanoseconds, found that it need not
 * sleep there. The way to the sleep takes about five microseconds.
 */
enum { LONGEST_WAY_TO_SLEEP = 40000 };

typedef struct {
    int64_t tid;
    int32_t pid;
    enum { THREAD_UNSEEN, THREAD_ON_CPU, THREAD_OFF_CPU, THREAD_GONE } state;
    Spell spell;     /* the one under way, on or off the CPU */
    bool is_leaving; /* it has had the sample that comes before a switch */
    SampleKey leaving;
    SampleKey marker;
    uint64_t marker_expires; /* zero if there is none */
    uint64_t last_sampled;   /* on a CPU; only noted where records were lost */
    ThreadSpells *spells;    /* NULL until it has one */
} ThreadState;

struct SwitchTracker {
    Profile *profile;
    SwitchPlan plan;
    TimeSpan window;
    Interner threads;
    /* These count waits. */
    uint64_t begun;
    uint64_t unfinished; /* counted up to the end of the recording */
    uint64_t unended;    /* their thread was seen to leave again, but not to come back */
};

SwitchTracker *switch_tracker_new(Profile *profile, SwitchPlan plan, TimeSpan window)
{
    SwitchTracker *tracker = g_new(SwitchTracker, 1);
    *tracker = (SwitchTracker){profile, plan, window};
    interner_init(&tracker->threads, sizeof(int64_t), sizeof(ThreadState));
    return tracker;
}

void switch_tracker_free(SwitchTracker *tracker)
{
    if (tracker)
        interner_clear(&tracker->threads);
    g_free(tracker);
}

/* NULL for the idle task, which waits for nobody, and for a dying thread that has lost its id. */
static ThreadState *thread_of(SwitchTracker *tracker, int32_t tid)
{
    return tid > 0 ? interner_get(&tracker->threads, &(int64_t){tid}, sizeof(int64_t)) : NULL;
}

/* False if nothing of the spell is within the window. */
static bool end_spell(SwitchTracker *tracker, ThreadState *thread, uint64_t time)
{
    Spell spell = thread->spell;
    spell.start = MAX(spell.start, tracker->window.first);
    spell.end = MIN(time, tracker->window.last);
    if (spell.end <= spell.start)
        return false;
    if (!thread->spells)
        thread->spells =
            profile_add_thread_spells(tracker->profile, thread->pid, (int32_t)thread->tid, 0);
    profile_add_spell(tracker->profile, thread->spells, &spell);
    return true;
}

/* The thread runs, so a wait that is still open has lost its end. */
static void drop_open_wait(SwitchTracker *tracker, ThreadState *thread)
{
    if (thread->state == THREAD_OFF_CPU) {
        tracker->unended++;
        thread->state = THREAD_UNSEEN;
    }
}

void switch_tracker_take_sample(SwitchTracker *tracker, int32_t tid, const SampleKey *key)
{
    ThreadState *thread = thread_of(tracker, tid);
    if (!thread)
        return;
    drop_open_wait(tracker, thread);
    /* Two events may both sample one switch. */
    if (!thread->is_leaving || !thread->leaving.stack)
        thread->leaving = *key;
    thread->is_leaving = true;
}

void switch_tracker_take_marker(SwitchTracker *tracker, int32_t tid, uint64_t time,
                                const SampleKey *key)
{
    ThreadState *thread = thread_of(tracker, tid);
    if (!thread)
        return;
    drop_open_wait(tracker, thread);
    thread->marker = key ? *key : (SampleKey){0};
    thread->marker_expires = key ? time + LONGEST_WAY_TO_SLEEP : 0;
}

static void switch_in(SwitchTracker *tracker, ThreadState *thread, const Trailer *who)
{
    if (thread->state == THREAD_OFF_CPU)
        end_spell(tracker, thread, who->time);
    if (thread->marker_expires && thread->spell.kind == SPELL_PREEMPTED)
        thread->marker_expires += who->time - thread->spell.start;
    thread->state = THREAD_ON_CPU;
    thread->spell =
        (Spell){SPELL_RUNNING, who->cpu, who->time, .at.thread = thread->spell.at.thread};
}

static void switch_out(SwitchTracker *tracker, ThreadState *thread, const Switch *change,
                       ThreadId id)
{
    drop_open_wait(tracker, thread);
    bool is_asleep = change->kind == SWITCH_ASLEEP;
    SampleKey at = {.thread = id, .cpu = change->who.cpu};
    if (thread->is_leaving)
        at = thread->leaving;
    else if (is_asleep && change->who.time <= thread->marker_expires)
        at = thread->marker;
    if (is_asleep)
        thread->marker_expires = 0;
    thread->state = THREAD_OFF_CPU;
    thread->spell =
        (Spell){is_asleep ? SPELL_ASLEEP : SPELL_PREEMPTED, at.cpu, change->who.time, .at = at};
    tracker->begun++;
}

void switch_tracker_take(SwitchTracker *tracker, const Switch *change, ThreadId id)
{
    ThreadState *thread = thread_of(tracker, change->who.tid);
    if (!thread || (thread->state == THREAD_GONE && change->kind != SWITCH_BIRTH))
        return;
    thread->pid = change->who.pid;
    if (thread->state == THREAD_ON_CPU && change->kind != SWITCH_IN &&
        change->kind != SWITCH_BIRTH) {
        thread->spell.at.thread = id ?: thread->spell.at.thread;
        end_spell(tracker, thread, change->who.time);
    }
    if (change->kind == SWITCH_IN)
        switch_in(tracker, thread, &change->who);
    else if (change->kind == SWITCH_ASLEEP || change->kind == SWITCH_PREEMPTED)
        switch_out(tracker, thread, change, id);
    else
        thread->state = change->kind == SWITCH_EXIT ? THREAD_GONE : THREAD_UNSEEN;
    thread->is_leaving = false;
}

void switch_tracker_note_running(SwitchTracker *tracker, int32_t tid, uint64_t time)
{
    ThreadState *thread = tracker->profile->lost.samples ? thread_of(tracker, tid) : NULL;
    if (thread)
        thread->last_sampled = MAX(thread->last_sampled, time);
}

/*
 * A thread whose wake-up was lost would have been seen again, in a sample or in its next switch.
 * But the tracepoint of one process never shows its wake-ups, nor the others' leaving the CPU.
 */
static void end_open_spells(SwitchTracker *tracker)
{
    bool is_traced = tracker->plan.source == SWITCHES_FROM_TRACEPOINT;
    uint64_t lost = tracker->profile->lost.samples;
    if (is_traced && tracker->unended > lost)
        return;
    for (uint32_t i = 0; i < tracker->threads.count; i++) {
        ThreadState *thread = interner_item(&tracker->threads, i);
        if (thread->last_sampled > thread->spell.start + LONGEST_SWITCH)
            drop_open_wait(tracker, thread);
        if (thread->state == THREAD_OFF_CPU)
            tracker->unfinished += end_spell(tracker, thread, tracker->plan.end);
        else if (thread->state == THREAD_ON_CPU && !is_traced && !lost)
            end_spell(tracker, thread, tracker->plan.end);
    }
}

void switch_tracker_finish(SwitchTracker *tracker)
{
    Profile *profile = tracker->profile;
    end_open_spells(tracker);
    profile->origin.has_switches = tracker->begun > 0;
    if (tracker->unended)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s of %s waits are left out, since their end was not recorded%s",
                 profile->origin.name, text_grouped(tracker->unended).text,
                 text_grouped(tracker->begun).text,
                 tracker->plan.source == SWITCHES_FROM_TRACEPOINT ? "; add --switch-events" : "");
    if (tracker->unfinished && profile->lost.samples)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s thread%s never seen to wake, and count%s as asleep to the end, although "
                 "records were lost",
                 profile->origin.name, text_grouped(tracker->unfinished).text,
                 tracker->unfinished == 1 ? " was" : "s were", tracker->unfinished == 1 ? "s" : "");
}
