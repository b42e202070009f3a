#include "events/twins.h"

#include "events/spelling.h"

#include <string.h>

bool pmu_is_of_core_kind(const char *pmu)
{
    return pmu && spelling_among(pmu, "cpu_* armv*");
}

/* What twins have in common, or NULL. A code means something else on each kind of core. */
static char *likeness(const Event *event, const Spelling *spelling)
{
    if (!pmu_is_of_core_kind(spelling->pmu) || spelling_is_raw(spelling) || event->shares_only)
        return NULL;
    bool user = strchr(spelling->modifiers, 'u'), kernel = strchr(spelling->modifiers, 'k');
    return g_strdup_printf("%s %d", spelling->words, user - kernel);
}

static void find_firsts(const Profile *profile, EventId *firsts)
{
    g_autoptr(GHashTable) by_likeness =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (EventId id = 0; id < profile->events->len; id++) {
        g_auto(Spelling) spelling = spelling_parse(profile_event(profile, id)->name);
        g_autofree char *like = likeness(profile_event(profile, id), &spelling);
        firsts[id] = id;
        /* A second event on the same cores would count them double. */
        if (!like || !g_hash_table_add(seen, g_strjoin(" ", like, spelling.pmu, NULL)))
            continue;
        const EventId *first = g_hash_table_lookup(by_likeness, like);
        if (first)
            firsts[id] = *first;
        else
            g_hash_table_insert(by_likeness, g_steal_pointer(&like), &firsts[id]);
    }
}

Twins twins_find(const Profile *profile, const Amount *totals)
{
    guint count = profile->events->len;
    Twins twins = {g_new0(EventId, count), g_new0(EventId, count), g_new0(Amount, count)};
    find_firsts(profile, twins.firsts);
    for (EventId id = 0; id < count; id++) {
        EventId first = twins.firsts[id], *leader = &twins.leaders[first];
        if (id == first || (totals && totals[id].period > totals[*leader].period))
            *leader = id;
        amount_add(&twins.totals[first], totals ? totals[id] : (Amount){0});
    }
    for (EventId id = 0; id < count; id++) {
        twins.leaders[id] = twins.leaders[twins.firsts[id]];
        twins.totals[id] = twins.totals[twins.firsts[id]];
    }
    return twins;
}

void twins_clear(Twins *twins)
{
    g_free(twins->leaders);
    g_free(twins->firsts);
    g_free(twins->totals);
}

char *twins_name(const Event *event)
{
    g_auto(Spelling) spelling = spelling_parse(event->name);
    return g_strconcat(spelling.base, *spelling.modifiers ? ":" : "", spelling.modifiers, NULL);
}
