#include "analysis/waits.h"

#include "profile/spells.h"

static void add_wait(Profile *profile, EventId event, const Spell *spell)
{
    SampleKey key = spell->at;
    key.event = event;
    key.cpu = spell->cpu;
    key.flags = spell->kind == SPELL_PREEMPTED ? SAMPLE_PREEMPTED : 0;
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
