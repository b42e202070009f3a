#include "read/perf/samples/time_order.h"

struct TimeOrder {
    Profile *profile;
    StackReader *stacks;
    SwitchTracker *switches;
    GArray *queue;
    uint64_t latest;
    uint64_t settled; /* the latest time at the end of the previous round */
    GHashTable *held; /* by tid: a thread's Steps since a sample whose user stack is yet to come */
};

TimeOrder *time_order_new(Profile *profile, StackReader *stacks, SwitchTracker *switches)
{
    TimeOrder *order = g_new(TimeOrder, 1);
    *order =
        (TimeOrder){profile, stacks, switches, g_array_new(FALSE, FALSE, sizeof(Step)),
                    .held = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return order;
}

void time_order_free(TimeOrder *order)
{
    g_hash_table_unref(order->held);
    g_array_unref(order->queue);
    g_free(order);
}

void time_order_add(TimeOrder *order, const Step *step)
{
    g_array_append_val(order->queue, *step);
    order->latest = MAX(order->latest, step->time);
}

static bool is_deferred(const Step *step)
{
    return step->kind < STEP_SWITCH && step->sample.is_deferred;
}

static void count_sample(Profile *profile, const Step *step)
{
    profile_add_tick(profile, step->sample.tick, step->sample.count.key);
    profile_add_count(profile, step->sample.count.key, step->sample.count.amount);
}

static void hand_on(TimeOrder *order, const Step *step)
{
    if (step->kind == STEP_COUNT)
        count_sample(order->profile, step);
    else if (step->kind == STEP_LEAVING)
        switch_tracker_take_sample(order->switches, step->tid, &step->sample.count.key);
    else if (step->kind == STEP_MARKER || step->kind == STEP_WAKING)
        switch_tracker_take_marker(order->switches, step->tid, step->time,
                                   step->kind == STEP_MARKER ? &step->sample.count.key : NULL);
    else if (step->kind == STEP_SWITCH)
        switch_tracker_take(order->switches, &step->change, step->thread);
}

/* The samples with the cookie of `arrived`, which may be NULL, get its frames. */
static void release(TimeOrder *order, GArray *steps, const Step *arrived)
{
    for (guint i = 0; i < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);
        if (is_deferred(step)) {
            StackId user = 0, *stack = &step->sample.count.key.stack;
            if (arrived && arrived->cookie == step->cookie)
                user = step->sample.in_user_mode ? arrived->stack.callers : arrived->stack.whole;
            *stack = stack_joined(order->stacks, *stack, user);
        }
        hand_on(order, step);
    }
}

static void take_step(TimeOrder *order, const Step *step)
{
    void *tid = GINT_TO_POINTER(step->tid);
    GArray *held = g_hash_table_lookup(order->held, tid);
    if (!held && is_deferred(step))
        g_hash_table_insert(order->held, tid, held = g_array_new(FALSE, FALSE, sizeof(Step)));
    if (!held) {
        hand_on(order, step);
    } else if (step->kind != STEP_USER_STACK) {
        g_array_append_val(held, *step);
    } else {
        release(order, held, step);
        g_hash_table_remove(order->held, tid);
    }
}

static int compare_times(const void *left, const void *right)
{
    const Step *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void take_steps_until(TimeOrder *order, uint64_t time)
{
    GArray *queue = order->queue;
    g_array_sort(queue, compare_times); /* stable: equal times stay in file order */
    guint taken = 0;
    for (; taken < queue->len && g_array_index(queue, Step, taken).time <= time; taken++)
        take_step(order, &g_array_index(queue, Step, taken));
    g_array_remove_range(queue, 0, taken);
}

/* A round is no barrier: only what was no later than the round before is sure to be complete. */
void time_order_end_round(TimeOrder *order)
{
    take_steps_until(order, order->settled);
    order->settled = order->latest;
}

void time_order_finish(TimeOrder *order)
{
    take_steps_until(order, UINT64_MAX);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, order->held);
    for (void *steps; g_hash_table_iter_next(&iterator, NULL, &steps);)
        release(order, steps, NULL);
}
