/*
 * A holder's spell is charged with all the waiting in it. A holder's sample is charged with the
 * threads that were asleep on the lock at that instant, times its period, which is right on average
 * however short the sections are.
 */
#include "holders/charges.h"

#include "holders/holdings.h"
#include "image/ranges.h"
#include "profile/slices.h"

#include <math.h>

/* What is counted at each instant. */
typedef enum { WAITERS, SPELLS, READERS, HANDOVERS, LEVELS } Level;

/* The waiting is added up whole, as each kind of holder gets it, and where the lock was free. */
typedef enum { WHOLE, SOLE_PART, SHARED_PART, WHILE_FREE, SUMS } Summand;

/* The levels from `time` on, and the sums up to it. Only those that will be asked for are kept. */
typedef struct {
    uint64_t time;
    int32_t levels[LEVELS];
    double sums[SUMS];
} Step;

typedef struct {
    uint64_t slice;
    double left[2]; /* the waiting that has no holder; and of that, while the lock may be free */
} Slice;

typedef struct {
    Contest *contest;
    const Origin *origin;
    GArray *steps;
    guint near_step; /* where the last search of those ended */
    Interner slices;
    GArray *charges;
    uint64_t charged;
    double charged_while_free;
} Ledger;

/* Where a level changes. One of LEVELS changes nothing, and only asks for a step. */
typedef struct {
    uint64_t time;
    Level level;
    int32_t change;
} Edge;

static void add_level(GArray *edges, Level level, Span span)
{
    g_array_append_vals(edges, (Edge[]){{span.start, level, 1}, {span.end, level, -1}}, 2);
}

static double rate_of(const Step *step, Summand summand)
{
    const int32_t *levels = step->levels;
    if (summand == WHILE_FREE)
        return levels[HANDOVERS] && !levels[SPELLS] ? levels[WAITERS] : 0;
    int32_t holders =
        summand == WHOLE ? 1 : levels[SPELLS] + (summand == SHARED_PART) * levels[READERS];
    return (double)levels[WAITERS] / MAX(holders, 1);
}

/* A short section in an array of locks is on any of them, whichever the sleepers wait for. */
static bool is_by_chance(const Contest *contest, const Holding *holding)
{
    return contest->is_pooled && contest->locks > 1 && holding->is_brief;
}

static GArray *edges_of(const Contest *contest)
{
    guint spans = contest->waits->len + contest->handovers->len + contest->holdings->len;
    GArray *edges = g_array_sized_new(FALSE, FALSE, sizeof(Edge), 2 * spans);
    for (guint i = 0; i < contest->waits->len; i++)
        add_level(edges, WAITERS, g_array_index(contest->waits, Span, i));
    for (guint i = 0; i < contest->handovers->len; i++)
        add_level(edges, HANDOVERS, g_array_index(contest->handovers, Span, i));
    for (guint i = 0; i < contest->holdings->len; i++) {
        const Holding *holding = &g_array_index(contest->holdings, Holding, i);
        Span span = {holding->start, holding->end};
        if (holding->kind != HOLDING_SAMPLE) {
            add_level(edges, holding->kind == HOLDING_SPELL ? SPELLS : LEVELS, span);
            continue;
        }
        g_array_append_vals(edges, &(Edge){holding->moment->start, LEVELS}, 1);
        if (!holding_is_sole(contest, holding) && !is_by_chance(contest, holding))
            add_level(edges, READERS, span);
    }
    sort_by_address(edges);
    return edges;
}

static Slice *slice_of(Ledger *ledger, uint32_t slice)
{
    return interner_get(&ledger->slices, &(uint64_t){slice}, sizeof(uint64_t));
}

static void advance(Ledger *ledger, Step *step, uint64_t time)
{
    for (uint64_t from = step->time, until; step->levels[WAITERS] && from < time; from = until) {
        until = slice_end(ledger->origin, from, time);
        Slice *slice = slice_of(ledger, slice_at(ledger->origin, from));
        slice->left[false] += rate_of(step, WHOLE) * (double)(until - from);
        slice->left[true] += rate_of(step, WHILE_FREE) * (double)(until - from);
    }
    for (Summand sum = 0; sum < SUMS; sum++)
        step->sums[sum] += rate_of(step, sum) * (double)(time - step->time);
    step->time = time;
}

/* A step is needed where a holding starts, ends or was sampled, and before each slice's end. */
static void find_steps(Ledger *ledger)
{
    g_autoptr(GArray) sorted = edges_of(ledger->contest);
    const Edge *edge = (const Edge *)(void *)sorted->data, *end = edge + sorted->len;
    Step step = {0};
    g_array_append_val(ledger->steps, step);
    while (edge < end) {
        advance(ledger, &step, edge->time);
        bool is_needed = false;
        for (; edge < end && edge->time == step.time; edge++) {
            is_needed |= edge->level == SPELLS || edge->level == LEVELS;
            if (edge->level < LEVELS)
                step.levels[edge->level] += edge->change;
        }
        if (is_needed || edge == end ||
            slice_at(ledger->origin, edge->time) != slice_at(ledger->origin, step.time))
            g_array_append_val(ledger->steps, step);
    }
}

static const Step *step_at(Ledger *ledger, uint64_t time)
{
    guint next =
        first_from_address_near(ledger->steps, saturating_add(time, 1), &ledger->near_step);
    return &g_array_index(ledger->steps, Step, next - 1);
}

static double sum_until(Ledger *ledger, Summand summand, uint64_t time)
{
    const Step *step = step_at(ledger, time);
    return step->sums[summand] + rate_of(step, summand) * (double)(time - step->time);
}

static void add_charge(Ledger *ledger, Charge charge)
{
    if (charge.nanoseconds)
        g_array_append_val(ledger->charges, charge);
}

static void charge_holder(Ledger *ledger, Holding *holding, uint64_t time, double nanoseconds)
{
    Charge charge = {holding, false, slice_at(ledger->origin, time), (uint64_t)nanoseconds};
    add_charge(ledger, charge);
    ledger->charged += charge.nanoseconds;
    slice_of(ledger, charge.slice)->left[false] -= (double)charge.nanoseconds;
}

static Summand part_of(const Ledger *ledger, const Holding *holding)
{
    return holding->kind == HOLDING_UNSAMPLED || holding_is_sole(ledger->contest, holding)
               ? SOLE_PART
               : SHARED_PART;
}

static double due_from(Ledger *ledger, const Holding *holding)
{
    Summand part = part_of(ledger, holding);
    if (holding->kind != HOLDING_SAMPLE)
        return holding_weight(holding) *
               (sum_until(ledger, part, holding->end) - sum_until(ledger, part, holding->start));
    const Step *step = step_at(ledger, holding->moment->start);
    double waiters = part == SOLE_PART ? (double)step->levels[WAITERS] / (1 + step->levels[SPELLS])
                                       : rate_of(step, part);
    if (is_by_chance(ledger->contest, holding))
        waiters =
            step->levels[SPELLS] + step->levels[READERS] ? 0 : waiters / ledger->contest->locks;
    return waiters * (double)holding->moment->length;
}

static void charge_span(Ledger *ledger, Holding *holding, double scale)
{
    Summand part = part_of(ledger, holding);
    double before = sum_until(ledger, part, holding->start), charged = 0;
    for (uint64_t from = holding->start, until; from < holding->end; from = until) {
        until = slice_end(ledger->origin, from, holding->end);
        double due =
            floor(scale * holding_weight(holding) * (sum_until(ledger, part, until) - before));
        charge_holder(ledger, holding, from, fmax(due - charged, 0));
        charged = fmax(due, charged);
    }
}

static void charge_sample(Ledger *ledger, Holding *holding, double scale)
{
    uint64_t time = holding->moment->start;
    double due = floor(scale * due_from(ledger, holding));
    charge_holder(ledger, holding, time, due);
    if (rate_of(step_at(ledger, time), WHILE_FREE) > 0) {
        ledger->charged_while_free += due;
        slice_of(ledger, slice_at(ledger->origin, time))->left[true] -= due;
    }
}

/* By chance the samples may claim more than there was. Spells are exact, and so come first. */
static void charge_holdings(Ledger *ledger, double whole)
{
    GArray *holdings = ledger->contest->holdings;
    double due[2] = {0};
    for (guint i = 0; i < holdings->len; i++) {
        const Holding *holding = &g_array_index(holdings, Holding, i);
        due[holding->kind == HOLDING_SPELL] += due_from(ledger, holding);
    }
    double left = fmax(whole - due[true], 0), scale = due[false] > left ? left / due[false] : 1;
    for (guint i = 0; i < holdings->len; i++) {
        Holding *holding = &g_array_index(holdings, Holding, i);
        if (holding->kind == HOLDING_SAMPLE)
            charge_sample(ledger, holding, scale);
        else
            charge_span(ledger, holding, holding->kind == HOLDING_SPELL ? 1 : scale);
    }
}

static double left_in(const Ledger *ledger, uint32_t index, bool was_free)
{
    const Slice *slice = interner_item(&ledger->slices, index);
    return fmax(was_free ? slice->left[true] : slice->left[false] - slice->left[true], 0);
}

/* In one slice the samples may claim too much, so the total is shared out by what each has left. */
static void charge_nobody(Ledger *ledger, bool was_free, uint64_t total)
{
    double whole = 0, so_far = 0;
    for (uint32_t i = 0; i < ledger->slices.count; i++)
        whole += left_in(ledger, i, was_free);
    uint64_t charged = 0;
    for (uint32_t i = 0; i < ledger->slices.count; i++) {
        so_far += left_in(ledger, i, was_free);
        uint64_t due = so_far < whole ? (uint64_t)((double)total * so_far / whole) : total;
        const Slice *slice = interner_item(&ledger->slices, i);
        add_charge(ledger, (Charge){NULL, was_free, (uint32_t)slice->slice, due - charged});
        charged = due;
    }
}

void sleeps_charge(Contest *contest, const Origin *origin, GArray *charges)
{
    if (!contest->waits->len)
        return;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    Ledger ledger = {contest, origin, steps, .charges = charges};
    interner_init(&ledger.slices, sizeof(uint64_t), sizeof(Slice));
    find_steps(&ledger);
    const double *sums = g_array_index(steps, Step, steps->len - 1).sums;
    charge_holdings(&ledger, sums[WHOLE]);
    uint64_t whole = (uint64_t)fmin(sums[WHOLE], 0x1p63), left = whole - MIN(ledger.charged, whole);
    double while_free = CLAMP(sums[WHILE_FREE] - ledger.charged_while_free, 0, (double)left);
    charge_nobody(&ledger, true, MIN((uint64_t)while_free, left));
    charge_nobody(&ledger, false, left - MIN((uint64_t)while_free, left));
    interner_clear(&ledger.slices);
}
