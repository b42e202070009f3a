#include "read/perf/samples/count.h"

#include "base/text.h"
#include "events/twins.h"
#include "profile/details.h"
#include "profile/moments.h"
#include "read/perf/format/sched_switch.h"
#include "read/perf/samples/deferred.h"
#include "read/perf/samples/futex.h"
#include "read/perf/samples/key.h"
#include "read/perf/samples/leavings.h"
#include "read/perf/samples/off_cpu.h"
#include "read/perf/samples/repeats.h"

struct Counter {
    const CountPlan *plan;
    Profile *profile;
    KeyReader keys;
    History *history;
    Repeats *repeats;   /* or NULL */
    Leavings *leavings; /* likewise */
    Deferred *deferred;
    Interner readings;
    Twins twins;
    EventId clock;       /* its samples and those of its twins are moments; it may not exist */
    Signature signature; /* of the sample in hand, or zero if it is not for the cache */
    size_t batch_size;
    Count batch[COUNT_BATCH];
    Signature batch_signatures[COUNT_BATCH];
    Unreadable unreadable;
};

/* The last value of an event that samples read. */
typedef struct {
    uint64_t id;
    int64_t tid; /* where each thread has its own */
    uint64_t total;
} Reading;

Dependence count_dependence(const CountPlan *plan, uint64_t samples)
{
    const Recording *recording = plan->recording;
    Keep kept = recording->profile->kept;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        if (attr->fields & HAS_READ || (attr->defers_chains && kept & (KEEP_CALLER | KEEP_STACK)))
            return DEPENDS_WHOLLY;
    }
    if (recording->profile->is_for_pack && samples > MOST_DETAILED_COUNTS)
        return DEPENDS_WHOLLY;
    /* Whether a value has changed, and which addresses a full profile drops. */
    bool has_values = kept & KEEP_DATA && recording->profile->origin.has_registers;
    bool may_fill = kept & KEEP_ACCESS && samples >= MOST_ACCESSES &&
                    recording_has_fields(recording, ACCESS_FIELDS);
    return has_values || may_fill ? DEPENDS_A_LITTLE : DEPENDS_NOT;
}

static EventId first_event_of_time(const Profile *profile)
{
    EventId id = 0;
    while (id < profile->events->len && (profile_event(profile, id)->kind != EVENT_TIME ||
                                         profile_event(profile, id)->is_helper))
        id++;
    return id;
}

static void flush_batch(Counter *counter)
{
    uint32_t indexes[COUNT_BATCH];
    profile_add_counts(counter->profile, counter->batch, counter->batch_size, indexes);
    for (size_t i = 0; counter->repeats && i < counter->batch_size; i++)
        repeats_remember(counter->repeats, counter->batch_signatures[i], indexes[i]);
    counter->batch_size = 0;
}

static void add_count(void *data, const Count *count)
{
    Counter *counter = data;
    counter->batch_signatures[counter->batch_size] = counter->signature;
    counter->batch[counter->batch_size++] = *count;
    if (counter->batch_size == COUNT_BATCH)
        flush_batch(counter);
}

static ThreadId thread_of_step(const Counter *counter, const SampleKey *key)
{
    return counter->profile->kept & KEEP_THREADS ? key->thread : 0;
}

static void add_contribution(void *data, const Contribution *sample)
{
    Counter *counter = data;
    if (sample->is_step) {
        Step step = sample->step;
        step.key = profile_add_moment_key(counter->profile, sample->count.key);
        step.thread = thread_of_step(counter, &sample->count.key);
        history_add(counter->history, sample->pid, sample->tid, &step);
    }
    if (sample->is_counted)
        add_count(counter, &sample->count);
}

Counter *counter_new(const CountPlan *plan, Profile *profile, History *history, uint64_t size)
{
    Counter *counter = g_new(Counter, 1);
    *counter = (Counter){plan, profile, .history = history, .twins = twins_find(profile, NULL),
                         .clock = first_event_of_time(profile)};
    key_reader_init(&counter->keys, profile, plan->tasks, &plan->code);
    if (!plan->switches.source)
        counter->repeats = repeats_new(plan->recording, counter->keys.resolver, plan->window, size);
    else if (plan->switches.source == SWITCHES_FROM_RECORDS)
        counter->leavings =
            leavings_new(counter->keys.resolver, plan->code.machine, add_count, counter);
    counter->deferred = deferred_new(counter->keys.stacks, add_contribution, counter);
    interner_init(&counter->readings, offsetof(Reading, total), sizeof(Reading));
    return counter;
}

static void contribute(Counter *counter, const Sample *sample, const Contribution *own)
{
    uint64_t cookie;
    if (sample->attr->defers_chains && counter->keys.stacks && sample_is_deferred(sample, &cookie))
        deferred_add_sample(counter->deferred, cookie, own);
    else
        add_contribution(counter, own);
}

static void set_step(Contribution *own, StepKind kind, uint64_t value)
{
    own->is_step = true;
    own->step.kind = kind;
    own->step.value = value;
}

static bool is_moment(const Counter *counter, const Count *count)
{
    return counter->plan->wants_moments &&
           counter->twins.firsts[count->key.event] == counter->clock;
}

/* A sample that reads events stands for each, with its rise since the last as the period. */
static void add_readings(Counter *counter, const Sample *sample, Contribution own)
{
    Cursor values = sample->counters;
    for (CounterValue value; sample_take_counter(sample, &values, &value);) {
        const Attr *attr = recording_attr_by_id(counter->plan->recording, value.id);
        if (!attr) {
            counter->unreadable.samples++;
            continue;
        }
        Reading key = {value.id, sample->attr->inherited ? sample->tid : UNKNOWN_ID};
        Reading *last = interner_get(&counter->readings, &key, offsetof(Reading, total));
        own.count.key.event = attr->event;
        own.count.amount.period = value.total > last->total ? value.total - last->total : 0;
        last->total = value.total;
        own.is_step = false;
        if (is_moment(counter, &own.count))
            set_step(&own, STEP_SAMPLE, own.count.amount.period);
        if (own.count.amount.period && own.is_counted)
            contribute(counter, sample, &own);
    }
}

/* The idle task waits for nobody, and a dying thread may have lost its id. */
static void add_switch(Counter *counter, const Switch *change, ThreadId thread)
{
    const Trailer *who = &change->who;
    if (who->tid > 0)
        history_add(counter->history, who->pid, who->tid,
                    &(Step){who->time, .thread = thread, who->cpu, change->kind});
}

/* The tracepoint's sample says where one thread will wait, and is the switch of two. */
static void add_traced_switch(Counter *counter, const Sample *sample, Contribution leaving)
{
    Switch out, in;
    if (!sched_switch_parse(counter->plan->recording, sample, &out, &in)) {
        counter->unreadable.switches++;
        return;
    }
    leaving.tid = out.who.tid;
    leaving.is_counted = false;
    set_step(&leaving, STEP_LEAVING, 0);
    contribute(counter, sample, &leaving);
    add_switch(counter, &out, thread_of_step(counter, &leaving.count.key));
    add_switch(counter, &in, 0);
}

/* The time that a breakpoint takes falls on its instruction, and is not the program's. */
static bool is_in_breakpoint(const CountPlan *plan, const Sample *sample)
{
    if (!plan->recording->breakpoint_time || sample->attr->type != TYPE_SOFTWARE)
        return false;
    uint64_t user_pc = sample->mode == MODE_KERNEL ? sample_user_pc(sample, plan->code.machine) : 0;
    return recording_has_breakpoint_at(plan->recording, user_pc ?: sample->ip);
}

/* Notes what a sample tells of its thread's waits. */
static void find_step(Counter *counter, const Sample *sample, Contribution *own)
{
    const CountPlan *plan = counter->plan;
    Machine machine = plan->code.machine;
    if (plan->switches.source && attr_marks_switches(sample->attr, counter->profile)) {
        if (plan->switches.source == SWITCHES_FROM_RECORDS)
            set_step(own, STEP_LEAVING, 0);
        else if (sample->attr->type == TYPE_TRACEPOINT)
            add_traced_switch(counter, sample, *own);
    } else if (sample->attr->marker) {
        set_step(own, marker_may_sleep(sample, machine) ? STEP_MARKER : STEP_WAKING,
                 plan->wants_moments ? marker_channel(sample, machine) : 0);
    } else {
        if (is_moment(counter, &own->count) && !(sample->attr->fields & HAS_READ))
            set_step(own, STEP_SAMPLE, sample->period);
        if (plan->switches.source && plan->recording->profile->lost.samples) {
            ThreadHistory *thread = history_of(counter->history, sample->pid, sample->tid);
            thread->last_sampled = MAX(thread->last_sampled, sample->time);
        }
    }
}

static void take_sample(Counter *counter, const Sample *sample)
{
    const CountPlan *plan = counter->plan;
    /* A wait may begin before the window, and who held a lock may show only after it. */
    bool has_steps = plan->switches.source || plan->wants_moments;
    Contribution own = {
        .count.amount = {1, sample->period, sample->weight},
        .step = {sample->time, .cpu = sample->cpu},
        sample->pid,
        sample->tid,
        .is_counted = time_span_holds(plan->window, sample->time),
        .in_user_mode = sample->mode == MODE_USER,
    };
    if (own.is_counted || plan->wants_moments ||
        (has_steps &&
         (sample->attr->marker || attr_marks_switches(sample->attr, counter->profile))))
        own.count.key = key_of_sample(&counter->keys, sample);
    if (is_in_breakpoint(plan, sample))
        own.count.key.event = plan->recording->breakpoint_time;
    if (has_steps)
        find_step(counter, sample, &own);
    if (sample->attr->fields & HAS_READ) {
        add_readings(counter, sample, own);
        own.is_counted = false;
    }
    if (own.is_counted || own.is_step)
        contribute(counter, sample, &own);
}

/* Does what take_sample() would. False if the sample is not for the cache of leavings. */
static bool take_leaving(Counter *counter, const Sample *sample)
{
    const CountPlan *plan = counter->plan;
    if (!counter->leavings || !attr_marks_switches(sample->attr, counter->profile) ||
        !time_span_holds(plan->window, sample->time) || is_in_breakpoint(plan, sample))
        return false;
    Leaving *leaving = leavings_find(counter->leavings, sample);
    if (!leaving)
        return false;
    Count *repeats = &leaving->repeats;
    Amount amount = {1, sample->period, sample->weight};
    if (leaving->moment_key) {
        amount_add(&repeats->amount, amount);
    } else {
        repeats->key = key_of_sample(&counter->keys, sample);
        leaving->moment_key = profile_add_moment_key(counter->profile, repeats->key);
        add_count(counter, &(Count){repeats->key, amount});
    }
    history_add(counter->history, sample->pid, sample->tid,
                &(Step){sample->time, 0, leaving->moment_key,
                        thread_of_step(counter, &repeats->key), sample->cpu, STEP_LEAVING});
    return true;
}

static const Task *task_of(Counter *counter, const Trailer *who)
{
    return resolve_task(counter->keys.resolver, who->pid, who->tid, who->time);
}

static void take_switch(Counter *counter, const Switch *change)
{
    bool needs_thread = counter->profile->kept & KEEP_THREADS && change->kind != SWITCH_BIRTH;
    add_switch(counter, change, needs_thread ? task_of(counter, &change->who)->thread : 0);
}

static void take_user_chain(Counter *counter, const UserChain *user)
{
    DeferredStack stack =
        stack_of_deferred(counter->keys.stacks, task_of(counter, &user->who), user->chain);
    deferred_add_stack(counter->deferred, user, stack);
}

static void trim_accesses(Counter *counter)
{
    flush_batch(counter);
    g_autofree AccessId *ids = profile_trim_accesses(counter->profile);
    deferred_renumber_accesses(counter->deferred, ids);
}

/* The one path from a record to the profile. */
static void take_record(Counter *counter, Record *record)
{
    Decoded decoded;
    decode_record(counter->plan->recording, record, &decoded);
    if (decoded.kind == DECODED_SAMPLE && decoded.sample.attr->is_off_cpu)
        off_cpu_add(counter->profile, counter->plan->window, &decoded.sample,
                    key_of_sample(&counter->keys, &decoded.sample));
    else if (decoded.kind == DECODED_SAMPLE && !take_leaving(counter, &decoded.sample))
        take_sample(counter, &decoded.sample);
    else if (decoded.kind == DECODED_UNREADABLE)
        counter->unreadable.samples++;
    else if (decoded.kind == DECODED_SWITCH && counter->plan->switches.source)
        take_switch(counter, &decoded.change);
    else if (decoded.kind == DECODED_USER_CHAIN && counter->keys.stacks)
        take_user_chain(counter, &decoded.user_chain);
    else if (decoded.kind == DECODED_ROUND_END)
        deferred_end_round(counter->deferred);
    if (G_UNLIKELY(counter->profile->accesses.count > MOST_ACCESSES))
        trim_accesses(counter);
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

Unreadable counter_finish(Counter *counter)
{
    deferred_finish(counter->deferred);
    leavings_finish(counter->leavings);
    flush_batch(counter);
    repeats_finish(counter->repeats);
    Unreadable unreadable = counter->unreadable;
    twins_clear(&counter->twins);
    interner_clear(&counter->readings);
    key_reader_clear(&counter->keys);
    g_free(counter);
    return unreadable;
}
