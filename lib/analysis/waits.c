#include "analysis/waits.h"

#include "profile/slices.h"
#include "profile/spells.h"

static uint32_t length_flags(uint64_t nanoseconds)
{
    return (1 + (uint32_t)(log2((double)nanoseconds) * WAIT_STEPS_PER_OCTAVE)) << WAIT_LENGTH_SHIFT;
}

static void add_spell(Profile *profile, EventId event, const Spell *spell)
{
    uint64_t start = MAX(spell->start, profile->window.first),
             end = MIN(spell->end, profile->window.last);
    if (start >= end)
        return;
    SampleKey key = spell->at;
    key.event = event;
    key.cpu = spell->cpu;
    if (spell->kind != SPELL_RUNNING)
        key.flags =
            (spell->kind == SPELL_PREEMPTED ? SAMPLE_PREEMPTED : 0) | length_flags(end - start);
    profile_add_span(profile, key, start, end);
}

void waits_add(Profile *profile)
{
    if (!profile->origin.has_switches)
        return;
    EventId wait = profile_add_event(
        profile, &(Event){"wait", "time off the CPU", EVENT_WAIT, .in_nanoseconds = true});
    EventId on_cpu = profile_add_event(
        profile, &(Event){ON_CPU_EVENT, "time from a switch in to the next switch out",
                          EVENT_NOT_MEMORY, .in_nanoseconds = true, .is_helper = true});
    for (guint i = 0; i < profile->spells->len; i++) {
        SpellIterator spells = spells_of(profile, profile->spells->pdata[i]);
        for (Spell spell; spells_next(&spells, &spell);)
            add_spell(profile, spell.kind == SPELL_RUNNING ? on_cpu : wait, &spell);
    }
}

/* A group may have only some slices of a wait, so the mean is kept within its step. */
static double mean_length(Amount waits, size_t step)
{
    double least = exp2((double)(step - 1) / WAIT_STEPS_PER_OCTAVE);
    double most = exp2((double)step / WAIT_STEPS_PER_OCTAVE);
    return fmin(fmax((double)waits.period / (double)MAX(waits.samples, 1), least), most);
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
    for (size_t step = STEPS; !steps[0].period && step-- > 0;) {
        if (!steps[step].period || longer > sum_value(group->samples) / 100)
            continue;
        lengths.longest = isnan(lengths.longest) ? mean_length(steps[step], step) : lengths.longest;
        lengths.p99 = mean_length(steps[step], step);
        longer += (double)steps[step].samples;
    }
    return lengths;
}
