#include "read/perf/samples/count.h"

#include "base/text.h"
#include "events/twins.h"
#include "read/perf/format/sched_switch.h"
#include "read/perf/samples/futex.h"
#include "read/perf/samples/key.h"
#include "read/perf/samples/off_cpu.h"
#include "read/perf/samples/repeats.h"
#include "read/perf/samples/time_order.h"

struct Counter {
    const CountPlan *plan;
    Profile *profile;
    KeyReader keys;
    Repeats *repeats;        /* or NULL */
    SwitchTracker *switches; /* NULL unless they were recorded */
    TimeOrder *order;
    Interner readings;
    Twins twins;
    EventId clock;       /* its samples and those of its twins are ticks; it may not exist */
    Signature signature; /* of the sample in hand, or zero if it is not for the cache */
    size_t batch_size;
    Count batch[COUNT_BATCH];
    Signature batch_signatures[COUNT_BATCH];
    uint64_t unreadable;
    uint64_t unreadable_switches;
};

/* The last value of an event that samples read. */
typedef struct {
    uint64_t id;
    int64_t tid; /* where each thread has its own */
    uint64_t total;
} Reading;

bool count_needs_all(const CountPlan *plan, uint64_t samples)
{
    const Recording *recording = plan->recording;
    Keep kept = recording->profile->kept;
    /* Which addresses find room in a profile depends on all those before them. */
    bool may_run_out = kept & KEEP_ACCESS && samples >= MOST_DATA_ACCESSES;
    /* So does whether a value has changed. */
    if (kept & KEEP_DATA && recording->profile->origin.has_registers)
        return true;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (attr->fields & HAS_READ || (attr->fields & ACCESS_FIELDS && may_run_out) ||
            (attr->defers_chains && kept & (KEEP_CALLER | KEEP_STACK)))
            return true;
    }
    return plan->switches.source != SWITCHES_UNRECORDED || recording->profile->ticks;
}

static EventId first_event_of_time(const Profile *profile)
{
    EventId id = 0;
    while (id < profile->events->len && (profile_event(profile, id)->kind != EVENT_TIME ||
                                         profile_event(profile, id)->is_helper))
        id++;
    return id;
}

Counter *counter_new(const CountPlan *plan, Profile *profile, uint64_t size)
{
    Counter *counter = g_new(Counter, 1);
    *counter = (Counter){plan, profile, .twins = twins_find(profile, NULL),
                         .clock = first_event_of_time(profile)};
    key_reader_init(&counter->keys, profile, plan->tasks, &plan->code);
    /* Who held a lock within the window may show only at its release, after that. */
    TimeSpan of_spells = profile->ticks ? (TimeSpan){0, UINT64_MAX} : plan->window;
    if (plan->switches.source)
        counter->switches = switch_tracker_new(profile, plan->switches, of_spells);
    else
        counter->repeats = repeats_new(plan->recording, counter->keys.resolver, plan->window, size);
    counter->order = time_order_new(profile, counter->keys.stacks, counter->switches);
    interner_init(&counter->readings, offsetof(Reading, total), sizeof(Reading));
    return counter;
}

static Step step_of(const Counter *counter, const Sample *sample, const Count *count)
{
    Step step = {STEP_COUNT, sample->tid, sample->time,
                 .sample = {*count, sample->mode == MODE_USER}};
    step.sample.is_deferred = counter->keys.stacks && sample_is_deferred(sample, &step.cookie);
    return step;
}

static void flush_batch(Counter *counter)
{
    uint32_t indexes[COUNT_BATCH];
    profile_add_counts(counter->profile, counter->batch, counter->batch_size, indexes);
    for (size_t i = 0; counter->repeats && i < counter->batch_size; i++)
        repeats_remember(counter->repeats, counter->batch_signatures[i], indexes[i]);
    counter->batch_size = 0;
}

static Tick tick_of(const Counter *counter, const Sample *sample, const Count *count)
{
    Machine machine = counter->plan->code.machine;
    Tick tick = {sample->time, .pid = sample->pid, .tid = sample->tid, .cpu = (int16_t)sample->cpu};
    if (sample->attr->marker) {
        tick.kind = marker_may_sleep(sample, machine) ? TICK_SLEEP : TICK_WAKE;
        tick.channel = marker_channel(sample, machine);
    } else if (counter->twins.firsts[count->key.event] == counter->clock) {
        tick.kind = TICK_CLOCK;
        tick.period = count->amount.period;
    }
    return tick;
}

static void add_count(Counter *counter, const Sample *sample, const Count *count)
{
    Tick tick = counter->profile->ticks ? tick_of(counter, sample, count) : (Tick){0};
    if (sample->attr->defers_chains) {
        Step step = step_of(counter, sample, count);
        if (step.sample.is_deferred) {
            step.sample.tick = tick;
            time_order_add(counter->order, &step);
            return;
        }
    }
    profile_add_tick(counter->profile, tick, count->key);
    counter->batch_signatures[counter->batch_size] = counter->signature;
    counter->batch[counter->batch_size++] = *count;
    if (counter->batch_size == COUNT_BATCH)
        flush_batch(counter);
}

/* A sample that reads events stands for each, with its rise since the last as the period. */
static void add_readings(Counter *counter, const Sample *sample, Count count, bool is_in_window)
{
    Cursor values = sample->counters;
    for (CounterValue value; sample_take_counter(sample, &values, &value);) {
        const Attr *attr = recording_attr_by_id(counter->plan->recording, value.id);
        if (!attr) {
            counter->unreadable++;
            continue;
        }
        Reading key = {value.id, sample->attr->inherited ? sample->tid : UNKNOWN_ID};
        Reading *last = interner_get(&counter->readings, &key, offsetof(Reading, total));
        count.key.event = attr->event;
        count.amount.period = value.total > last->total ? value.total - last->total : 0;
        last->total = value.total;
        if (count.amount.period && is_in_window)
            add_count(counter, sample, &count);
    }
}

static void queue_switch(Counter *counter, const Switch *change, ThreadId thread)
{
    time_order_add(counter->order, &(Step){STEP_SWITCH, change->who.tid, change->who.time,
                                           .change = *change, .thread = thread});
}

/* A sample that is taken as a thread leaves the CPU says where it waits. */
static void queue_leaving(Counter *counter, const Sample *sample, const Count *count)
{
    const Recording *recording = counter->plan->recording;
    Step step = step_of(counter, sample, count);
    step.kind = STEP_LEAVING;
    Switch out, in;
    if (counter->plan->switches.source == SWITCHES_FROM_RECORDS) {
        time_order_add(counter->order, &step);
    } else if (sample->attr->type != TYPE_TRACEPOINT) {
        return; /* the tracepoint's own sample is the one that counts */
    } else if (sched_switch_parse(recording, sample, &out, &in)) {
        step.tid = out.who.tid;
        time_order_add(counter->order, &step);
        queue_switch(counter, &out, count->key.thread);
        queue_switch(counter, &in, 0);
    } else {
        counter->unreadable_switches++;
    }
}

static void queue_marker(Counter *counter, const Sample *sample, const Count *count)
{
    Step step = step_of(counter, sample, count);
    step.kind = marker_may_sleep(sample, counter->plan->code.machine) ? STEP_MARKER : STEP_WAKING;
    time_order_add(counter->order, &step);
}

/* The time that a breakpoint takes falls on its instruction, and is not the program's. */
static bool is_in_breakpoint(const CountPlan *plan, const Sample *sample)
{
    if (!plan->recording->breakpoint_time || sample->attr->type != TYPE_SOFTWARE)
        return false;
    Registers registers;
    bool is_in_kernel =
        sample->mode == MODE_KERNEL && sample_registers(sample, plan->code.machine, &registers);
    return recording_has_breakpoint_at(plan->recording, is_in_kernel ? registers.pc : sample->ip);
}

static void take_sample(Counter *counter, const Sample *sample)
{
    bool is_in_window = time_span_holds(counter->plan->window, sample->time);
    bool is_leaving = counter->switches && attr_marks_switches(sample->attr, counter->profile);
    bool is_marker = counter->switches && sample->attr->marker;
    Count count = {.amount = {.samples = 1, .period = sample->period, .weight = sample->weight}};
    /* A wait may begin before the window, and last into it. */
    if (is_in_window || is_leaving || is_marker || counter->profile->ticks)
        count.key = key_of_sample(&counter->keys, sample);
    if (is_in_breakpoint(counter->plan, sample))
        count.key.event = counter->plan->recording->breakpoint_time;

    if (is_leaving)
        queue_leaving(counter, sample, &count);
    else if (is_marker)
        queue_marker(counter, sample, &count);
    else if (counter->switches)
        switch_tracker_note_running(counter->switches, sample->tid, sample->time);

    if (sample->attr->fields & HAS_READ)
        add_readings(counter, sample, count, is_in_window);
    else if (is_in_window)
        add_count(counter, sample, &count);
    else if (counter->profile->ticks)
        profile_add_tick(counter->profile, tick_of(counter, sample, &count), count.key);
}

static const Task *task_of(Counter *counter, const Trailer *who)
{
    return resolve_task(counter->keys.resolver, who->pid, who->tid, who->time);
}

static void take_switch(Counter *counter, const Switch *change)
{
    bool is_out = change->kind == SWITCH_ASLEEP || change->kind == SWITCH_PREEMPTED;
    queue_switch(counter, change,
                 is_out || change->kind == SWITCH_EXIT ? task_of(counter, &change->who)->thread
                                                       : 0);
}

static void take_user_chain(Counter *counter, const UserChain *user)
{
    DeferredStack stack =
        stack_of_deferred(counter->keys.stacks, task_of(counter, &user->who), user->chain);
    time_order_add(counter->order, &(Step){STEP_USER_STACK, user->who.tid, user->who.time,
                                           user->cookie, .stack = stack});
}

/* The one path from a record to the profile. */
static void take_record(Counter *counter, Record *record)
{
    Decoded decoded;
    decode_record(counter->plan->recording, record, &decoded);
    if (decoded.kind == DECODED_SAMPLE && decoded.sample.attr->is_off_cpu)
        off_cpu_add(counter->profile, counter->plan->window, &decoded.sample,
                    key_of_sample(&counter->keys, &decoded.sample));
    else if (decoded.kind == DECODED_SAMPLE)
        take_sample(counter, &decoded.sample);
    else if (decoded.kind == DECODED_UNREADABLE)
        counter->unreadable++;
    else if (decoded.kind == DECODED_SWITCH && counter->switches)
        take_switch(counter, &decoded.change);
    else if (decoded.kind == DECODED_USER_CHAIN && counter->keys.stacks)
        take_user_chain(counter, &decoded.user_chain);
    else if (decoded.kind == DECODED_ROUND_END)
        time_order_end_round(counter->order);
}

/* Takes all the samples that come next and are for the cache. */
static void take_through_cache(Counter *counter, Stream *stream)
{
    NewSample samples[MOST_IN_BATCH];
    for (size_t count; (count = repeats_take(counter->repeats, stream, samples)) > 0;)
        for (size_t i = 0; i < count; i++) {
            counter->signature = samples[i].signature;
            take_record(counter, &samples[i].record);
        }
    counter->signature = (Signature){0};
}

void counter_read(Counter *counter, const FileRange *range)
{
    g_auto(Stream) stream;
    stream_init(&stream, range, counter->plan->recording->swapped);
    for (Record record; stream_next(&stream, &record);) {
        take_record(counter, &record);
        if (counter->repeats)
            take_through_cache(counter, &stream);
    }
}

uint64_t counter_finish(Counter *counter)
{
    flush_batch(counter);
    repeats_finish(counter->repeats);
    time_order_finish(counter->order);
    if (counter->switches)
        switch_tracker_finish(counter->switches);
    if (counter->unreadable_switches)
        diagnose(counter->profile->diagnostics, SEVERITY_WARNING,
                 "%s: waits are missing, since the layout of %s sample%s of sched_switch is not "
                 "known; add --switch-events",
                 counter->profile->origin.name, text_grouped(counter->unreadable_switches).text,
                 text_plural(counter->unreadable_switches));

    uint64_t unreadable = counter->unreadable;
    twins_clear(&counter->twins);
    interner_clear(&counter->readings);
    time_order_free(counter->order);
    switch_tracker_free(counter->switches);
    key_reader_clear(&counter->keys);
    g_free(counter);
    return unreadable;
}
