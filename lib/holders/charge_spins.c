/* A spinner's sample goes to those who held the lock at its time, or else nearest to it. */
#include "holders/charges.h"

#include "holders/holdings.h"
#include "image/ranges.h"
#include "profile/slices.h"

enum { FARTHEST_HOLDER = 100000000 /* nanoseconds */, MOST_LOOKED_AT = 256 };

typedef struct {
    uint64_t time;
    Holding *holding;
} HolderSample;

typedef struct {
    const Sightings *sightings;
    Contest *contest;
    bool is_mostly_spinning;
    GArray *samples; /* HolderSample, in order of time */
    GPtrArray *open; /* the holdings that span the time at hand */
    guint next;      /* the first that starts later */
    GArray *charges;
} Sweep;

static void advance(Sweep *sweep, uint64_t time)
{
    GArray *holdings = sweep->contest->holdings;
    for (; sweep->next < holdings->len; sweep->next++) {
        Holding *holding = &g_array_index(holdings, Holding, sweep->next);
        if (holding->start > time)
            break;
        if (holding->kind != HOLDING_UNSAMPLED && holding->end > time)
            g_ptr_array_add(sweep->open, holding);
    }
    for (guint i = sweep->open->len; i-- > 0;)
        if (((Holding *)sweep->open->pdata[i])->end <= time)
            g_ptr_array_remove_index(sweep->open, i);
}

/* The atomic instruction in a spin loop is also the one that takes a free lock at once. */
static bool is_waiting(const Sweep *sweep, const Occasion *spin)
{
    return sweep->is_mostly_spinning || sighting_of(sweep->sightings, spin->moment)->is_waiting;
}

/* A spell is known to span its time, and a long section likely to. A brief one only happened then.
 */
static unsigned rank_of(const Sweep *sweep, const Holding *holding, const Occasion *spin)
{
    bool is_sole = holding_is_sole(sweep->contest, holding);
    if (holding->track == spin->track || !(is_sole || is_waiting(sweep, spin)))
        return 0;
    return holding->is_brief ? 1 : holding->kind == HOLDING_SPELL && is_sole ? 3 : 2;
}

/* A spinner shows that the lock was held: at the edge of a long section, or else in a short one. */
static Holding *nearest_holder(const Sweep *sweep, const Occasion *spin)
{
    const HolderSample *all = (const HolderSample *)(void *)sweep->samples->data;
    guint later = first_from_address(sweep->samples, spin->time), earlier = later;
    while (later - earlier < MOST_LOOKED_AT) {
        uint64_t back = earlier ? spin->time - all[earlier - 1].time : UINT64_MAX;
        uint64_t on = later < sweep->samples->len ? all[later].time - spin->time : UINT64_MAX;
        if (MIN(back, on) > FARTHEST_HOLDER)
            break;
        Holding *holding = all[back <= on ? --earlier : later++].holding;
        if (holding->track != spin->track &&
            (holding->is_brief || MIN(back, on) <= holding->moment->length))
            return holding;
    }
    return NULL;
}

static void charge_spin(const Sweep *sweep, const Occasion *spin, uint32_t slice)
{
    unsigned best = 0, count = 0;
    for (guint i = 0; i < sweep->open->len; i++) {
        unsigned rank = rank_of(sweep, sweep->open->pdata[i], spin);
        count = rank > best ? 1 : count + (rank == best);
        best = MAX(best, rank);
    }
    uint64_t left = spin->moment->length;
    if (!best && is_waiting(sweep, spin))
        g_array_append_vals(sweep->charges,
                            &(Charge){nearest_holder(sweep, spin), false, slice, left}, 1);
    for (guint i = 0; best && count && i < sweep->open->len; i++) {
        if (rank_of(sweep, sweep->open->pdata[i], spin) < best)
            continue;
        Charge charge = {sweep->open->pdata[i], false, slice, left / count--};
        left -= charge.nanoseconds;
        g_array_append_val(sweep->charges, charge);
    }
}

static bool is_mostly_spinning(const Sightings *sightings, const GArray *spins)
{
    guint spinning = 0;
    for (guint i = 0; i < spins->len; i++) {
        const Sighting *sighting = sighting_of(sightings, g_array_index(spins, Occasion, i).moment);
        spinning += sighting->is_waiting && !sighting->is_in_call;
    }
    return spinning > spins->len / 2;
}

void spins_charge(const Sightings *sightings, Contest *contest, const Origin *origin,
                  GArray *charges)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(HolderSample));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; contest->spins->len && i < contest->holdings->len; i++) {
        Holding *holding = &g_array_index(contest->holdings, Holding, i);
        if (holding->kind == HOLDING_SAMPLE)
            g_array_append_vals(samples, &(HolderSample){holding->moment->start, holding}, 1);
    }
    sort_by_address(samples);
    Sweep sweep = {sightings, contest, is_mostly_spinning(sightings, contest->spins),
                   samples,   open,    .charges = charges};
    for (guint i = 0; i < contest->spins->len; i++) {
        const Occasion *spin = &g_array_index(contest->spins, Occasion, i);
        advance(&sweep, spin->time);
        charge_spin(&sweep, spin, slice_at(origin, spin->time));
    }
}
