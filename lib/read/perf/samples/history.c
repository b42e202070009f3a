/*
 * A run is a series of 32-bit words. The low bits of one say what it is. The rest of a step's hold
 * the time since the last, and a sample's is followed by its key. Any other word changes a setting
 * for the steps to come.
 */
#include "read/perf/samples/history.h"

#include "image/ranges.h"

enum { WORD_CPU = STEP_KINDS, WORD_THREAD, WORD_VALUE, WORD_LONG_VALUE, WORD_END, KIND_BITS = 4 };

enum {
    LARGEST_IN_WORD = UINT32_MAX >> KIND_BITS,
    LONGEST_STEP = 10, /* words, with its settings and an end */
    FIRST_BLOCK = 32,  /* words */
    MOST_DOUBLINGS = 7,
};

typedef struct {
    uint64_t time;
    uint32_t *at;
} RunStart;

void history_init(History *history)
{
    *history = (History){0};
    interner_init(&history->threads, sizeof(int64_t), sizeof(ThreadHistory));
}

static void thread_clear(ThreadHistory *thread)
{
    g_clear_pointer(&thread->runs, g_array_unref);
    g_clear_pointer(&thread->blocks, g_ptr_array_unref);
}

void history_clear(History *history)
{
    for (uint32_t i = 0; i < history->threads.count; i++)
        thread_clear(interner_item(&history->threads, i));
    interner_clear(&history->threads);
}

ThreadHistory *history_of(History *history, int32_t pid, int32_t tid)
{
    ThreadHistory *thread = interner_get(&history->threads, &(int64_t){tid}, sizeof(int64_t));
    if (G_UNLIKELY(!thread->runs)) {
        thread->pid = UNKNOWN_ID;
        thread->runs = g_array_new(FALSE, FALSE, sizeof(RunStart));
        thread->blocks = g_ptr_array_new_with_free_func(g_free);
    }
    if (pid != UNKNOWN_ID) /* as the tracepoint leaves it for a thread that arrives */
        thread->pid = pid;
    return thread;
}

static bool is_full(const ThreadHistory *thread)
{
    return !thread->end || thread->end - thread->last.at <= LONGEST_STEP;
}

static void start_run(ThreadHistory *thread, uint64_t time)
{
    uint32_t *at;
    if (is_full(thread)) {
        size_t size = (size_t)FIRST_BLOCK << MIN(thread->blocks->len, MOST_DOUBLINGS);
        g_ptr_array_add(thread->blocks, at = g_new(uint32_t, size));
        thread->end = at + size;
    } else {
        at = thread->last.at + 1; /* past the end of the last run */
    }
    thread->last = (RunPlace){time, at, UNKNOWN_ID};
    g_array_append_vals(thread->runs, &(RunStart){time, at}, 1);
}

static bool is_switch(uint32_t kind)
{
    return kind < STEP_LEAVING;
}

static bool has_value(uint32_t kind)
{
    return kind > STEP_LEAVING;
}

static uint32_t *put_settings(RunPlace *last, const Step *step)
{
    uint32_t *at = last->at;
    if (step->cpu != last->cpu)
        *at++ = ((uint32_t)(last->cpu = step->cpu) + 1) << KIND_BITS | WORD_CPU;
    if (step->thread && step->thread != last->thread) {
        *at++ = WORD_THREAD;
        *at++ = last->thread = step->thread;
    }
    if (has_value(step->kind) && step->value != last->value) {
        bool is_long = step->value > LARGEST_IN_WORD;
        *at++ = is_long ? WORD_LONG_VALUE : (uint32_t)step->value << KIND_BITS | WORD_VALUE;
        if (is_long)
            at = mempcpy(at, &step->value, sizeof step->value);
        last->value = step->value;
    }
    return at;
}

void history_add(History *history, int32_t pid, int32_t tid, const Step *step)
{
    ThreadHistory *thread = history_of(history, pid, tid);
    RunPlace *last = &thread->last;
    if (G_UNLIKELY(step->time - last->time > LARGEST_IN_WORD || is_full(thread)))
        start_run(thread, step->time);
    uint32_t *at = put_settings(last, step);
    at[0] = (uint32_t)(step->time - last->time) << KIND_BITS | step->kind;
    at[1] = step->key;
    last->at = at + 1 + !is_switch(step->kind);
    *last->at = WORD_END;
    last->time = step->time;
    history->has_waits |= step->kind == SWITCH_ASLEEP || step->kind == SWITCH_PREEMPTED;
}

static void renumber(uint32_t *at, const ThreadId *threads, const uint32_t *keys)
{
    for (uint32_t kind; (kind = *at++ % (1 << KIND_BITS)) != WORD_END;) {
        if (kind == WORD_LONG_VALUE) {
            at += 2;
        } else if (kind == WORD_THREAD || (!is_switch(kind) && kind < STEP_KINDS)) {
            *at = kind == WORD_THREAD ? threads[*at] : keys[*at];
            at++;
        }
    }
}

void history_take(History *history, History *later, const ThreadId *threads, const uint32_t *keys)
{
    for (uint32_t i = 0; i < later->threads.count; i++) {
        ThreadHistory *from = interner_item(&later->threads, i);
        ThreadHistory *to = history_of(history, from->pid, (int32_t)from->tid);
        for (guint run = 0; run < from->runs->len; run++)
            renumber(g_array_index(from->runs, RunStart, run).at, threads, keys);
        g_array_append_vals(to->runs, from->runs->data, from->runs->len);
        g_ptr_array_extend_and_steal(to->blocks, g_steal_pointer(&from->blocks));
        to->last_sampled = MAX(to->last_sampled, from->last_sampled);
    }
    history->has_waits |= later->has_waits;
}

/* A run that is being read, with its next step. */
typedef struct {
    Step step;
    RunPlace place;
    uint32_t number; /* in order of the file */
} OpenRun;

static void read_setting(RunPlace *place, uint32_t kind, uint32_t rest)
{
    if (kind == WORD_CPU) {
        place->cpu = (int32_t)rest - 1;
    } else if (kind == WORD_THREAD) {
        place->thread = *place->at++;
    } else if (kind == WORD_VALUE) {
        place->value = rest;
    } else {
        memcpy(&place->value, place->at, sizeof place->value);
        place->at += 2;
    }
}

/* False at its end. */
static inline bool read_step(OpenRun *run)
{
    RunPlace *place = &run->place;
    uint32_t word, kind;
    while ((kind = (word = *place->at++) % (1 << KIND_BITS)) >= STEP_KINDS) {
        if (kind == WORD_END)
            return false;
        read_setting(place, kind, word >> KIND_BITS);
    }
    place->time += word >> KIND_BITS;
    uint32_t key = is_switch(kind) ? 0 : *place->at++;
    run->step = (Step){
        place->time, has_value(kind) ? place->value : 0, key, place->thread, place->cpu, kind};
    return true;
}

static bool comes_before(const OpenRun *a, const OpenRun *b)
{
    return a->step.time < b->step.time || (a->step.time == b->step.time && a->number < b->number);
}

/* The open runs are a binary heap, with the earliest first. */
static void swap_runs(OpenRun *a, OpenRun *b)
{
    OpenRun kept = *a;
    *a = *b;
    *b = kept;
}

static void push_run(GArray *open, OpenRun run)
{
    OpenRun *heap = &g_array_index(g_array_append_val(open, run), OpenRun, 0);
    for (guint at = open->len - 1; at > 0 && comes_before(&heap[at], &heap[(at - 1) / 2]);
         at = (at - 1) / 2)
        swap_runs(&heap[at], &heap[(at - 1) / 2]);
}

static void sink_first(GArray *open)
{
    OpenRun *heap = &g_array_index(open, OpenRun, 0);
    for (guint at = 0, child; (child = 2 * at + 1) < open->len; at = child) {
        child += child + 1 < open->len && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[at]))
            return;
        swap_runs(&heap[at], &heap[child]);
    }
}

typedef struct {
    RunStart start;
    uint32_t number;
} NumberedRun;

static GArray *runs_by_start(const ThreadHistory *thread)
{
    GArray *runs = g_array_sized_new(FALSE, FALSE, sizeof(NumberedRun), thread->runs->len);
    for (guint i = 0; i < thread->runs->len; i++)
        g_array_append_vals(runs, &(NumberedRun){g_array_index(thread->runs, RunStart, i), i}, 1);
    sort_by_address(runs);
    return runs;
}

static void visit_first(GArray *open, StepVisitor *visit, void *data)
{
    OpenRun *first = &g_array_index(open, OpenRun, 0);
    visit(data, &first->step);
    if (!read_step(first))
        g_array_remove_index_fast(open, 0);
    sink_first(open);
}

void history_replay(ThreadHistory *thread, StepVisitor *visit, void *data)
{
    g_autoptr(GArray) runs = runs_by_start(thread);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(OpenRun));
    for (guint i = 0; i < runs->len; i++) {
        const NumberedRun *coming = &g_array_index(runs, NumberedRun, i);
        while (open->len && g_array_index(open, OpenRun, 0).step.time < coming->start.time)
            visit_first(open, visit, data);
        OpenRun run = {.place = {coming->start.time, coming->start.at, UNKNOWN_ID}, coming->number};
        read_step(&run);
        push_run(open, run);
    }
    while (open->len)
        visit_first(open, visit, data);
    thread_clear(thread);
}
