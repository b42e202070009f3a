#include "read/perf/samples/deferred.h"

enum { ROUNDS_KEPT = 3 };

/* The samples of one thread that have one cookie, and their stack. */
typedef struct {
    uint64_t cookie;
    int64_t tid;
    GArray *waiting; /* Contribution; or NULL */
    DeferredStack stack;
    uint64_t time; /* of the stack's record */
    uint64_t round;
    bool has_stack;
} Meeting;

struct Deferred {
    StackReader *stacks;
    ContributionTaker *take;
    void *data;
    Interner meetings;
    uint64_t round;
    uint32_t kept; /* the meetings that were left when old ones were last forgotten */
};

static void meetings_init(Interner *meetings)
{
    interner_init(meetings, offsetof(Meeting, waiting), sizeof(Meeting));
}

static Meeting *meeting_of(Deferred *deferred, uint64_t cookie, int64_t tid)
{
    return interner_get(&deferred->meetings, &(Meeting){cookie, tid}, offsetof(Meeting, waiting));
}

Deferred *deferred_new(StackReader *stacks, ContributionTaker *take, void *data)
{
    Deferred *deferred = g_new(Deferred, 1);
    *deferred = (Deferred){stacks, take, data};
    meetings_init(&deferred->meetings);
    return deferred;
}

static void hand_on(const Deferred *deferred, Contribution sample, DeferredStack user)
{
    StackId *stack = &sample.count.key.stack;
    *stack =
        stack_joined(deferred->stacks, *stack, sample.in_user_mode ? user.callers : user.whole);
    /* It comes late, and must still go before a switch that has the same time. */
    sample.step.time -= sample.step.time > 0;
    deferred->take(deferred->data, &sample);
}

static void meet(const Deferred *deferred, Meeting *meeting, const Contribution *sample)
{
    if (meeting->has_stack && sample->step.time <= meeting->time) {
        hand_on(deferred, *sample, meeting->stack);
        return;
    }
    meeting->waiting = meeting->waiting ?: g_array_new(FALSE, FALSE, sizeof *sample);
    g_array_append_vals(meeting->waiting, sample, 1);
}

void deferred_add_sample(Deferred *deferred, uint64_t cookie, const Contribution *sample)
{
    meet(deferred, meeting_of(deferred, cookie, sample->tid), sample);
}

void deferred_add_stack(Deferred *deferred, const UserChain *record, DeferredStack stack)
{
    Meeting *meeting = meeting_of(deferred, record->cookie, record->who.tid);
    g_autoptr(GArray) waiting = meeting->waiting;
    *meeting = (Meeting){meeting->cookie,  meeting->tid,    NULL, stack,
                         record->who.time, deferred->round, true};
    for (guint i = 0; waiting && i < waiting->len; i++)
        meet(deferred, meeting, &g_array_index(waiting, Contribution, i));
}

void deferred_end_round(Deferred *deferred)
{
    deferred->round++;
    if (deferred->meetings.count <= 2 * deferred->kept)
        return;
    g_auto(Interner) all = deferred->meetings;
    meetings_init(&deferred->meetings);
    for (uint32_t i = 0; i < all.count; i++) {
        const Meeting *meeting = interner_item(&all, i);
        if (meeting->waiting || meeting->round + ROUNDS_KEPT > deferred->round)
            *meeting_of(deferred, meeting->cookie, meeting->tid) = *meeting;
    }
    deferred->kept = deferred->meetings.count;
}

static GArray *waiting_at(const Deferred *deferred, uint32_t index)
{
    return ((Meeting *)interner_item(&deferred->meetings, index))->waiting;
}

void deferred_renumber_accesses(Deferred *deferred, const AccessId *ids)
{
    for (uint32_t i = 0; i < deferred->meetings.count; i++) {
        GArray *waiting = waiting_at(deferred, i);
        for (guint k = 0; waiting && k < waiting->len; k++) {
            AccessId *access = &g_array_index(waiting, Contribution, k).count.key.access;
            *access = ids[*access];
        }
    }
}

void deferred_finish(Deferred *deferred)
{
    for (uint32_t i = 0; i < deferred->meetings.count; i++) {
        g_autoptr(GArray) waiting = waiting_at(deferred, i);
        for (guint k = 0; waiting && k < waiting->len; k++)
            hand_on(deferred, g_array_index(waiting, Contribution, k), (DeferredStack){0});
    }
    interner_clear(&deferred->meetings);
    g_free(deferred);
}
