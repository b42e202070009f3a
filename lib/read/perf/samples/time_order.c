#include "read/perf/samples/time_order.h"

struct Sequence {
    Profile *profile;
    StackReader *stacks;
    Waits *waits; /* or NULL */
    GArray *queue;
    uint64_t latest;
    uint64_t settled; /* the latest time at the end of the previous round */
    Interner threads;
};

typedef struct {
    int64_t tid;
    GArray *waiting; /* Steps: samples whose user stack is still to come; or NULL */
} ThreadState;

Sequence *sequence_new(Profile *profile, StackReader *stacks, const WaitPlan *waits)
{
    Sequence *sequence = g_new(Sequence, 1);
    *sequence = (Sequence){profile, stacks, waits->source ? waits_new(waits, profile) : NULL,
                           g_array_new(FALSE, FALSE, sizeof(Step))};
    interner_init(&sequence->threads, sizeof(int64_t), sizeof(ThreadState));
    return sequence;
}

void sequence_free(Sequence *sequence)
{
    if (!sequence)
        return;
    for (uint32_t i = 0; i < sequence->threads.count; i++)
        g_clear_pointer(&((ThreadState *)interner_item(&sequence->threads, i))->waiting,
                        g_array_unref);
    interner_clear(&sequence->threads);
    waits_free(sequence->waits);
    g_array_unref(sequence->queue);
    g_free(sequence);
}

void sequence_add(Sequence *sequence, const Step *step)
{
    g_array_append_val(sequence->queue, *step);
    sequence->latest = MAX(sequence->latest, step->time);
}

void sequence_note_running(Sequence *sequence, int32_t tid, uint64_t time)
{
    if (sequence->waits)
        waits_note_running(sequence->waits, tid, time);
}

/* Counts a thread's waiting samples; those with the cookie of `arrived` get its frames. */
static void release_samples(Sequence *sequence, ThreadState *thread, const Step *arrived)
{
    for (guint i = 0; thread->waiting && i < thread->waiting->len; i++) {
        const Step *step = &g_array_index(thread->waiting, Step, i);
        StackId user = 0;
        if (arrived && arrived->cookie == step->cookie)
            user = step->in_user_mode ? arrived->stack.callers : arrived->stack.whole;
        SampleKey key = step->sample.key;
        key.stack = stack_joined(sequence->stacks, key.stack, user);
        profile_add_count(sequence->profile, key, step->sample.amount);
    }
    g_clear_pointer(&thread->waiting, g_array_unref);
}

static ThreadState *thread_of(Sequence *sequence, const Step *step)
{
    return interner_get(&sequence->threads, &(int64_t){step->tid}, sizeof(int64_t));
}

static void take_sample(Sequence *sequence, const Step *step)
{
    if (!step->is_deferred) {
        profile_add_count(sequence->profile, step->sample.key, step->sample.amount);
        return;
    }
    ThreadState *thread = thread_of(sequence, step);
    if (!thread->waiting)
        thread->waiting = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_val(thread->waiting, *step);
}

static void take_step(Sequence *sequence, const Step *step)
{
    Step wait;
    if (step->kind == STEP_USER_STACK)
        release_samples(sequence, thread_of(sequence, step), step);
    else if (step->kind == STEP_SAMPLE)
        take_sample(sequence, step);
    else if (waits_take(sequence->waits, step, &wait))
        take_sample(sequence, &wait);
}

static int compare_times(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void take_steps_until(Sequence *sequence, uint64_t time)
{
    GArray *queue = sequence->queue;
    g_array_sort(queue, compare_times);
    guint taken = 0;
    for (; taken < queue->len && g_array_index(queue, Step, taken).time <= time; taken++)
        take_step(sequence, &g_array_index(queue, Step, taken));
    g_array_remove_range(queue, 0, taken);
}

/* A round is no barrier: only what was no later than the round before is sure to be complete. */
void sequence_end_round(Sequence *sequence)
{
    take_steps_until(sequence, sequence->settled);
    sequence->settled = sequence->latest;
}

void sequence_finish(Sequence *sequence)
{
    take_steps_until(sequence, UINT64_MAX);
    for (Step wait; sequence->waits && waits_take_unfinished(sequence->waits, &wait);)
        take_sample(sequence, &wait);
    if (sequence->waits)
        waits_report(sequence->waits);
    for (uint32_t i = 0; i < sequence->threads.count; i++)
        release_samples(sequence, interner_item(&sequence->threads, i), NULL);
}
