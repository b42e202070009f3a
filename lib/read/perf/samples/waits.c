#include "read/perf/samples/waits.h"

#include "base/parallel.h"
#include "base/text.h"
#include "read/perf/samples/spells.h"

enum {
    LONGEST_SWITCH = 1000000, /* nanoseconds: a sample this soon after one may be part of it */
    THREADS_A_JOB = 4,        /* at a time, since each has sums of its own until they are added */
};

typedef struct {
    Profile *profile;
    History *history;
    SwitchPlan plan;
    SpellTracker *trackers; /* for each thread */
    uint32_t first;         /* of the threads at hand */
    EventId wait, on_cpu;
    uint64_t begun, unended, unfinished; /* waits; the last were counted to the recording's end */
} Replay;

static ThreadHistory *thread_at(const Replay *replay, uint32_t index)
{
    return interner_item(&replay->history->threads, index);
}

static Count count_of(const Replay *replay, const SpellSum *sum)
{
    Count count = {*profile_moment_key(replay->profile, sum->key_and_flags >> 32), sum->amount};
    count.key.flags = (uint32_t)sum->key_and_flags;
    count.key.event = count.key.flags ? replay->wait : replay->on_cpu;
    count.key.thread = (ThreadId)(sum->thread_and_cpu >> 32);
    count.key.cpu = (int32_t)sum->thread_and_cpu;
    count.key.time = sum->time;
    return count;
}

static void add_sums(const Replay *replay, SpellTracker *tracker)
{
    g_autoptr(GArray) sums = spell_tracker_close(tracker);
    for (guint first = 0; replay->history->has_waits && first < sums->len; first += COUNT_BATCH) {
        Count batch[COUNT_BATCH];
        uint32_t indexes[COUNT_BATCH];
        size_t size = MIN(sums->len - first, COUNT_BATCH);
        for (size_t i = 0; i < size; i++)
            batch[i] = count_of(replay, &g_array_index(sums, SpellSum, first + i));
        profile_add_counts(replay->profile, batch, size, indexes);
    }
}

static void replay_thread(size_t task, void *data)
{
    const Replay *replay = data;
    ThreadHistory *thread = thread_at(replay, replay->first + (uint32_t)task);
    SpellTracker tracker = {replay->profile, replay->profile->window};
    spell_tracker_open(&tracker);
    if (replay->profile->moments)
        tracker.moments = thread_moments_new(thread->pid, (int32_t)thread->tid);
    history_replay(thread, spell_tracker_take, &tracker);
    replay->trackers[replay->first + task] = tracker;
}

static void replay_threads(Replay *replay, unsigned jobs)
{
    uint32_t count = replay->history->threads.count;
    for (replay->first = 0; replay->first < count; replay->first += THREADS_A_JOB * jobs) {
        uint32_t size = MIN(count - replay->first, THREADS_A_JOB * jobs);
        parallel_for(size, jobs, replay_thread, replay);
        for (SpellTracker *tracker = replay->trackers + replay->first; size-- > 0; tracker++) {
            add_sums(replay, tracker);
            replay->unended += tracker->unended;
        }
    }
}

/*
 * A thread whose wake-up was lost would have been seen again, in a sample or in its next switch.
 * But the tracepoint of one process never shows its wake-ups, nor the others' leaving the CPU.
 */
static void end_open_spell(Replay *replay, SpellTracker *tracker, const ThreadHistory *thread)
{
    bool is_traced = replay->plan.source == SWITCHES_FROM_TRACEPOINT;
    uint64_t lost = replay->profile->lost.samples;
    if (is_traced && replay->unended > lost) {
        spell_tracker_end(tracker, 0);
        return;
    }
    if (thread->last_sampled > tracker->spell.start + LONGEST_SWITCH)
        spell_tracker_drop_wait(tracker);
    if (tracker->state == THREAD_OFF_CPU)
        replay->unfinished += spell_tracker_end(tracker, replay->plan.end);
    else if (tracker->state == THREAD_ON_CPU && !is_traced && !lost)
        spell_tracker_end(tracker, replay->plan.end);
}

static void end_threads(Replay *replay)
{
    uint64_t unended = 0;
    for (uint32_t i = 0; i < replay->history->threads.count; i++) {
        SpellTracker *tracker = &replay->trackers[i];
        spell_tracker_open(tracker);
        end_open_spell(replay, tracker, thread_at(replay, i));
        add_sums(replay, tracker);
        replay->begun += tracker->begun;
        unended += tracker->unended;
        if (tracker->moments)
            g_ptr_array_add(replay->profile->moments, tracker->moments);
    }
    replay->unended = unended;
}

static void report(const Replay *replay)
{
    Profile *profile = replay->profile;
    if (replay->unended)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s of %s waits are left out, since their end was not recorded%s",
                 profile->origin.name, text_grouped(replay->unended).text,
                 text_grouped(replay->begun).text,
                 replay->plan.source == SWITCHES_FROM_TRACEPOINT ? "; add --switch-events" : "");
    if (replay->unfinished && profile->lost.samples)
        diagnose(profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s thread%s never seen to wake, and count%s as asleep to the end, although "
                 "records were lost",
                 profile->origin.name, text_grouped(replay->unfinished).text,
                 replay->unfinished == 1 ? " was" : "s were", replay->unfinished == 1 ? "s" : "");
}

void waits_add(Profile *profile, History *history, SwitchPlan plan, unsigned jobs)
{
    g_autofree SpellTracker *trackers = g_new(SpellTracker, history->threads.count);
    Replay replay = {profile, history, plan, trackers};
    profile->origin.has_switches = history->has_waits;
    if (history->has_waits) {
        replay.wait = profile_add_event(
            profile, &(Event){"wait", "time off the CPU", EVENT_WAIT, .in_nanoseconds = true});
        replay.on_cpu = profile_add_event(
            profile, &(Event){ON_CPU_EVENT, "time from a switch in to the next switch out",
                              EVENT_NOT_MEMORY, .in_nanoseconds = true, .is_helper = true});
    }
    replay_threads(&replay, jobs);
    end_threads(&replay);
    report(&replay);
}
