/*
 * spells TIME RECORDING...: prints each thread's spells in a window of --time, one to a line:
 * input, tid, kind, cpu, start and end, and then the positions of the location and its callers.
 */
#include "profile/spells.h"
#include "analysis/waits.h"
#include "read/read.h"

#include <inttypes.h>
#include <stdio.h>

static void print_position(const Profile *profile, LocationId location)
{
    if (location)
        printf(" %" PRIu64, profile_location(profile, location)->position);
}

static void print_spells(const Profile *profile, const ThreadSpells *thread)
{
    static const char *const kinds[SPELL_KINDS] = {"running", "asleep", "preempted"};
    SpellIterator spells = spells_of(profile, thread);
    for (Spell spell; spells_next(&spells, &spell);) {
        printf("%u %d %s %d %" PRIu64 " %" PRIu64, thread->input, thread->tid, kinds[spell.kind],
               spell.cpu, spell.start, spell.end);
        print_position(profile, spell.at.location);
        Stack stack = profile_stack(profile, spell.at.stack);
        for (uint32_t i = 0; i < stack.depth; i++)
            print_position(profile, stack.frames[i]);
        putchar('\n');
    }
}

static bool derive(Profile *profile, G_GNUC_UNUSED const void *data, G_GNUC_UNUSED GError **error)
{
    waits_add(profile);
    return true;
}

int main(int count, char **arguments)
{
    g_autoptr(ImageStore) store = image_store_new(&(ImageSearch){0}, NULL);
    ReadRequest request = {.keep = KEEP_CALLER | KEEP_STACK, .store = store};
    const Option *time = &read_options[0];
    if (count < 3 || !time->parse(arguments[1], &request.options.time, NULL))
        return 2;
    g_autoptr(Profile) profile = read_profiles((const char *const *)arguments + 2, count - 2,
                                               &request, (Derivation){derive}, NULL);
    if (!profile)
        return 1;
    profile_seal(profile);
    for (guint i = 0; i < profile->spells->len; i++)
        print_spells(profile, profile->spells->pdata[i]);
    return 0;
}
