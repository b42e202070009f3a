#include "read/perf/samples/switches.h"

#include "base/text.h"

enum {
    SOFTWARE_CONTEXT_SWITCHES = 3,
    LONGEST_SWITCH = 1000000, /* nanoseconds: a sample this soon after one may be part of it */
};

typedef struct {
    int64_t tid;
    enum { THREAD_RUNNING, THREAD_LEAVING, THREAD_OUT, THREAD_GONE } state;
    Step wait;             /* from when it began to leave */
    uint64_t last_sampled; /* on a CPU; only noted where records were lost */
} Waiter;

struct Waits {
    const WaitPlan *plan;
    Profile *profile;
    Interner waiters;
    uint32_t next_unfinished;
    uint64_t begun;
    uint64_t unfinished; /* counted up to the end of the recording */
    uint64_t unended;    /* their thread was seen to leave again, but not to come back */
    EventId event;
};

static bool is_tracepoint(const Attr *attr, const Profile *profile)
{
    return attr->type == TYPE_TRACEPOINT &&
           g_str_has_prefix(profile_event(profile, attr->event)->name, "sched:sched_switch");
}

bool attr_marks_switches(const Attr *attr, const Profile *profile)
{
    return (attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES) ||
           is_tracepoint(attr, profile);
}

WaitPlan waits_plan(Recording *recording, const Survey *survey, TimeSpan window)
{
    Profile *profile = recording->profile;
    WaitPlan plan = {survey->switches ? WAITS_FROM_RECORDS : WAITS_UNRECORDED, window,
                     MAX(survey->span.last, survey->switch_span.last)};
    bool has_stacks = false;
    for (guint i = 0; i < recording->attrs->len; i++) {
        const Attr *attr = recording->attrs->pdata[i];
        has_stacks |=
            attr_marks_switches(attr, profile) && attr->fields & (HAS_CALLCHAIN | HAS_STACK_USER);
        if (!plan.source && recording->has_times && is_tracepoint(attr, profile) &&
            attr->fields & HAS_RAW)
            plan.source = WAITS_FROM_TRACEPOINT;
    }
    if (plan.source && !has_stacks)
        profile->kept |= KEEP_COMM | KEEP_TID;
    return plan;
}

/* Its fields have kept their order, and its size tells the three layouts apart. */
bool switch_parse(Cursor raw, Switch *traced)
{
    static const struct {
        uint8_t size, leaves, state, state_size, arrives;
    } layouts[] = {
        {72, 28, 40, 8, 64}, /* real-time kernels have a longer header */
        {64, 24, 32, 8, 56},
        {60, 24, 32, 4, 52},
    };
    enum { SLEEPING_STATES = 0xff, DEAD_STATES = 0x30 };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (cursor_left(&raw) < layouts[i].size)
            continue;
        Cursor leaves = cursor_ahead(raw, layouts[i].leaves);
        Cursor arrives = cursor_ahead(raw, layouts[i].arrives);
        Cursor field = cursor_ahead(raw, layouts[i].state);
        uint64_t state = layouts[i].state_size == 8 ? cursor_u64(&field) : cursor_u32(&field);
        StepKind how = state & DEAD_STATES       ? STEP_EXIT
                       : state & SLEEPING_STATES ? STEP_ASLEEP
                                                 : STEP_PREEMPTED;
        *traced = (Switch){(int32_t)cursor_u32(&leaves), how, (int32_t)cursor_u32(&arrives)};
        return true;
    }
    return false;
}

Waits *waits_new(const WaitPlan *plan, Profile *profile)
{
    Waits *waits = g_new(Waits, 1);
    *waits = (Waits){plan, profile};
    interner_init(&waits->waiters, sizeof(int64_t), sizeof(Waiter));
    return waits;
}

void waits_free(Waits *waits)
{
    if (waits)
        interner_clear(&waits->waiters);
    g_free(waits);
}

static void begin_wait(Waits *waits, Waiter *waiter, const Step *out)
{
    if (!waits->begun++)
        waits->event =
            profile_add_event(waits->profile, &(Event){"wait", "time off the CPU", EVENT_WAIT,
                                                       .in_nanoseconds = true});
    if (waiter->state != THREAD_LEAVING)
        waiter->wait = *out;
    waiter->state = THREAD_OUT;
    waiter->wait.time = out->time;
    waiter->wait.kind = STEP_SAMPLE;
    waiter->wait.sample.key.event = waits->event;
    waiter->wait.sample.key.flags = out->kind == STEP_PREEMPTED ? SAMPLE_PREEMPTED : 0;
}

static bool end_wait(const Waits *waits, const Waiter *waiter, uint64_t time, Step *wait)
{
    uint64_t from = MAX(waiter->wait.time, waits->plan->window.first);
    uint64_t until = MIN(time, waits->plan->window.last);
    if (waiter->state != THREAD_OUT || until <= from)
        return false;
    *wait = waiter->wait;
    wait->sample.amount = (Amount){.samples = 1, .period = until - from};
    return true;
}

bool waits_take(Waits *waits, const Step *step, Step *wait)
{
    /* The idle task waits for nobody, and a dying thread may have lost its id. */
    if (step->tid <= 0)
        return false;
    Waiter *waiter = interner_get(&waits->waiters, &(int64_t){step->tid}, sizeof(int64_t));
    if (step->kind == STEP_EXIT || step->kind == STEP_BIRTH) {
        waiter->state = step->kind == STEP_EXIT ? THREAD_GONE : THREAD_RUNNING;
        return false;
    }
    if (waiter->state == THREAD_GONE)
        return false;
    if (step->kind == STEP_IN) {
        bool has_ended = end_wait(waits, waiter, step->time, wait);
        waiter->state = THREAD_RUNNING;
        return has_ended;
    }
    waits->unended += waiter->state == THREAD_OUT;
    if (step->kind != STEP_LEAVING)
        begin_wait(waits, waiter, step);
    else if (waiter->state != THREAD_LEAVING || !waiter->wait.sample.key.stack)
        *waiter = (Waiter){waiter->tid, THREAD_LEAVING, *step, waiter->last_sampled};
    return false;
}

void waits_note_running(Waits *waits, int32_t tid, uint64_t time)
{
    if (!waits->profile->lost.samples)
        return;
    Waiter *waiter = interner_get(&waits->waiters, &(int64_t){tid}, sizeof(int64_t));
    waiter->last_sampled = MAX(waiter->last_sampled, time);
}

/*
 * A thread whose wake-up was lost would have been seen again, in a sample or in its next switch.
 * But the tracepoint of one process never shows wake-ups, and then nothing is known.
 */
bool waits_take_unfinished(Waits *waits, Step *wait)
{
    if (waits->plan->source == WAITS_FROM_TRACEPOINT &&
        waits->unended > waits->profile->lost.samples)
        return false;
    while (waits->next_unfinished < waits->waiters.count) {
        const Waiter *waiter = interner_item(&waits->waiters, waits->next_unfinished++);
        if (waiter->state == THREAD_OUT &&
            waiter->last_sampled > waiter->wait.time + LONGEST_SWITCH) {
            waits->unended++;
        } else if (end_wait(waits, waiter, waits->plan->end, wait)) {
            waits->unfinished++;
            return true;
        }
    }
    return false;
}

void waits_report(const Waits *waits)
{
    if (waits->unended)
        diagnose(waits->profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s of %s waits are left out, since their end was not recorded%s",
                 waits->profile->origin.name, text_grouped(waits->unended).text,
                 text_grouped(waits->begun).text,
                 waits->plan->source == WAITS_FROM_TRACEPOINT ? "; add --switch-events" : "");
    if (waits->unfinished && waits->profile->lost.samples)
        diagnose(waits->profile->diagnostics, SEVERITY_WARNING,
                 "%s: %s thread%s never seen to wake, and count%s as asleep to the end, although "
                 "records were lost",
                 waits->profile->origin.name, text_grouped(waits->unfinished).text,
                 waits->unfinished == 1 ? " was" : "s were", waits->unfinished == 1 ? "s" : "");
}
