#include "holders/flow.h"

enum { USUAL_SIZE = 8, LARGEST_SIZE = 64, MOST_GUESSES = 64 };

/* What each instruction does to a set that flows through it. */
typedef struct {
    Takes adds;
    Takes drops;
} Change;

static FlowStep *step_at(const LockFlow *flow, size_t index)
{
    return &g_array_index(flow->steps, FlowStep, index);
}

/* `sets` are those that flow into each instruction. They start with what is known, and grow. */
static void spread(const Function *function, const Change *changes, Takes *sets,
                   Indexes (*next_of)(const Function *, uint32_t))
{
    g_autofree uint32_t *pending = g_new(uint32_t, function->count);
    g_autofree bool *is_pending = g_new0(bool, function->count);
    uint32_t count = 0;
    for (uint32_t at = 0; at < function->count; at++)
        if (sets[at] || changes[at].adds)
            is_pending[pending[count++] = at] = true;
    while (count > 0) {
        uint32_t at = pending[--count];
        is_pending[at] = false;
        Takes out = (sets[at] & ~changes[at].drops) | changes[at].adds;
        Indexes next = next_of(function, at);
        for (uint32_t i = 0; i < next.count; i++) {
            uint32_t to = indexes_at(next, i);
            if (out & ~sets[to] && !is_pending[to])
                is_pending[pending[count++] = to] = true;
            sets[to] |= out;
        }
    }
}

/* Any step ends what came before it on its lock. A take starts afresh, and so does a release. */
static void find_sets(LockFlow *flow)
{
    uint32_t count = flow->function->count;
    g_autofree Change *forward = g_new0(Change, count), *backward = g_new0(Change, count);
    for (guint i = 0; i < flow->steps->len; i++) {
        const FlowStep *step = step_at(flow, i);
        backward[step->at].drops = forward[step->at].drops |= step->same;
        forward[step->at].adds |= step->own;
        if (flow_step_releases(step))
            backward[step->at].adds |= step->same | (step->is_passed ? CALLERS_LOCK : 0);
    }
    spread(flow->function, forward, memset(flow->taken, 0, count * sizeof(Takes)),
           function_successors);
    spread(flow->function, backward, memset(flow->needed, 0, count * sizeof(Takes)),
           function_predecessors);
}

static void match_references(LockFlow *flow)
{
    for (guint i = 0; i < flow->steps->len; i++) {
        FlowStep *step = step_at(flow, i);
        step->same = step->own;
        for (size_t k = 0; k < MOST_TAKES && flow->takes[k]; k++)
            if (references_are_equal(step->operation.lock, flow->takes[k]->operation.lock))
                step->same |= flow->takes[k]->own;
    }
}

static bool may_release(const LockOperation *release, const LockOperation *take)
{
    const Family *family = take->family ?: release->family;
    bool are_alike =
        !family || (take->family && release->family && take->family->name == release->family->name);
    uint64_t size = family ? family->size ?: USUAL_SIZE : LARGEST_SIZE;
    if (take->is_weak || references_differ(release->lock, take->lock, size))
        return false;
    return are_alike || references_are_near(release->lock, take->lock, size);
}

/* The last take that nothing else will release, and any that are alternatives to it. */
static Takes guess_takes(const LockFlow *flow, const FlowStep *release)
{
    Takes open = flow->taken[release->at] & ~flow->needed[release->at], fitting = 0;
    const FlowStep *last = NULL;
    for (; open; open &= open - 1) {
        const FlowStep *take = lock_flow_first(flow, open);
        if (!may_release(&release->operation, &take->operation))
            continue;
        fitting |= take->own;
        last = !last || take->at < release->at ? take : last;
    }
    return last ? last->same | (fitting & ~flow->taken[last->at]) : 0;
}

/* A pointer that was kept in memory, as by a scope guard, is not known for the same one again. */
static void match_the_rest(LockFlow *flow)
{
    for (guint i = 0, guesses = 0; i < flow->steps->len && guesses < MOST_GUESSES; i++) {
        FlowStep *release = step_at(flow, i);
        if (!flow_step_releases(release) || release->operation.is_weak ||
            flow->taken[release->at] & release->same)
            continue;
        Takes guessed = guess_takes(flow, release);
        if (!guessed)
            continue;
        Takes joined = release->same |= guessed;
        for (guint k = 0; k < flow->steps->len; k++)
            step_at(flow, k)->same |= step_at(flow, k)->same & joined ? joined : 0;
        find_sets(flow);
        guesses++;
    }
}

/* What follows a call that never returns is other code, and is reached by a jump. */
static bool may_not_return(const Function *function, uint32_t at)
{
    return function_flow(function, at) == FLOW_CALL && at + 1 < function->count &&
           (function_predecessors(function, at + 1).count > 1 ||
            function_instruction(function, at + 1)->traits & TRAIT_PADDING);
}

/*
 * The locks that some way from the entry has not touched; or `with_releases`, has left free. A
 * lock of the caller's is untouched until it is released.
 */
static Takes *spread_from_entry(const LockFlow *flow, bool with_releases)
{
    const Function *function = flow->function;
    g_autofree Change *changes = g_new0(Change, function->count);
    for (uint32_t at = 0; at < function->count; at++)
        changes[at].drops = may_not_return(function, at) ? ~(Takes)0 : 0;
    for (guint i = 0; i < flow->steps->len; i++) {
        const FlowStep *step = step_at(flow, i);
        Change *change = &changes[step->at];
        change->drops |= step->same ?: step->operation.is_weak ? 0 : CALLERS_LOCK;
        change->adds &= ~step->same;
        change->adds |= with_releases && flow_step_releases(step) ? step->same : 0;
    }
    Takes *sets = g_new0(Takes, function->count);
    sets[0] = ~(Takes)0;
    spread(function, changes, sets, function_successors);
    return sets;
}

/* Where the function ends, by a return or a jump to another, without those that have steps. */
static Takes at_ends(const LockFlow *flow, const Takes *sets)
{
    Indexes returns = function_returns(flow->function);
    Takes all = 0;
    for (uint32_t i = 0; i < returns.count; i++)
        all |= sets[indexes_at(returns, i)];
    uint32_t count;
    const Exit *exits = function_exits(flow->function, &count);
    for (uint32_t i = 0; i < count; i++)
        if (function_flow(flow->function, exits[i].from) == FLOW_JUMP &&
            !lock_flow_steps_at(flow, exits[i].from).count)
            all |= sets[exits[i].from];
    return all;
}

static void find_passed(LockFlow *flow)
{
    g_autofree Takes *untouched = spread_from_entry(flow, false);
    Takes kept = at_ends(flow, flow->taken), missed = at_ends(flow, untouched);
    Takes freed = at_ends(flow, flow->free);
    for (guint i = 0; i < flow->steps->len; i++) {
        FlowStep *step = step_at(flow, i);
        if (flow_step_releases(step)) {
            step->is_paired = flow->taken[step->at] & step->same;
            step->is_always = !(missed & (step->same ?: CALLERS_LOCK));
            /* A word may be stored to before it is first used as a lock. */
            step->is_passed =
                !step->same || (untouched[step->at] & step->same && !step->operation.is_weak);
        } else {
            step->is_paired = flow->needed[step->at] & step->own;
            step->is_always = !(freed & step->own);
            step->is_passed =
                kept & step->own || function_flow(flow->function, step->at) == FLOW_JUMP;
        }
    }
}

LockFlow *lock_flow_new(const Function *function, GArray *steps)
{
    if (!steps->len) {
        g_array_unref(steps);
        return NULL;
    }
    LockFlow *flow = g_new(LockFlow, 1);
    *flow = (LockFlow){function, steps, .taken = g_new(Takes, function->count),
                       .needed = g_new(Takes, function->count)};
    for (guint i = 0, count = 0; i < steps->len && count < MOST_TAKES; i++) {
        if (flow_step_releases(step_at(flow, i)))
            continue;
        step_at(flow, i)->own = (Takes)1 << count;
        flow->takes[count++] = step_at(flow, i);
    }
    match_references(flow);
    find_sets(flow);
    match_the_rest(flow);
    flow->free = spread_from_entry(flow, true);
    find_passed(flow);
    find_sets(flow);
    return flow;
}

void lock_flow_free(LockFlow *flow)
{
    if (!flow)
        return;
    g_array_unref(flow->steps);
    g_free(flow->taken);
    g_free(flow->free);
    g_free(flow->needed);
    g_free(flow);
}

FlowSteps lock_flow_steps_at(const LockFlow *flow, uint32_t at)
{
    size_t first = 0;
    for (size_t end = flow->steps->len; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (step_at(flow, middle)->at < at)
            first = middle + 1;
        else
            end = middle;
    }
    FlowSteps found = {step_at(flow, first)};
    while (first + found.count < flow->steps->len && found.steps[found.count].at == at)
        found.count++;
    return found;
}
