#include "analysis/waits.h"

#include "profile/spells.h"

static uint32_t length_flags(uint64_t nanoseconds)
{
    return (1 + (uint32_t)(log2((double)nanoseconds) * WAIT_STEPS_PER_OCTAVE)) << WAIT_LENGTH_SHIFT;
}

static void add_wait(Profile *profile, EventId event, const Spell *spell)
{
    SampleKey key = spell->at;
    key.event = event;
    key.cpu = spell->cpu;
    key.flags = (spell->kind == SPELL_PREEMPTED ? SAMPLE_PREEMPTED : 0) |
                length_flags(spell->end - spell->start);
    profile_add_count(profile, key, (Amount){.samples = 1, .period = spell->end - spell->start});
}

void waits_add(Profile *profile)
{
    if (!profile->origin.has_switches)
        return;
    EventId event = profile_add_event(
        profile, &(Event){"wait", "time off the CPU", EVENT_WAIT, .in_nanoseconds = true});
    for (guint i = 0; i < profile->spells->len; i++) {
        SpellIterator spells = spells_of(profile, profile->spells->pdata[i]);
        for (Spell spell; spells_next(&spells, &spell);)
            if (spell.kind != SPELL_RUNNING)
                add_wait(profile, event, &spell);
    }
}

static double mean_length(Amount waits)
{
    return (double)waits.period / (double)waits.samples;
}

WaitLengths wait_lengths(const Group *group)
{
    enum { STEPS = 2 + 64 * WAIT_STEPS_PER_OCTAVE };
    Amount steps[STEPS] = {0};
    for (guint i = 0; i < group->portions->len; i++) {
        const Count *count = group_portion(group, i)->count;
        amount_add(&steps[MIN(count->key.flags >> WAIT_LENGTH_SHIFT, STEPS - 1)], count->amount);
    }
    WaitLengths lengths = {NAN, NAN};
    double longer = 0;
    for (size_t step = STEPS; !steps[0].samples && step-- > 0;) {
        if (!steps[step].samples || longer > sum_value(group->samples) / 100)
            continue;
        lengths.longest = longer > 0 ? lengths.longest : mean_length(steps[step]);
        lengths.p99 = mean_length(steps[step]);
        longer += (double)steps[step].samples;
    }
    return lengths;
}
