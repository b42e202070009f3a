#include "analysis/holds.h"

#include "locks/answers.h"

const char *const holder_state_names[] = {"unknown", "free",      "running", "asleep",
                                          "I/O",     "preempted", "lock",    NULL};

const char *hold_holder(const Profile *profile, const Hold *hold)
{
    return hold->state == HOLDER_NONE ? FREE_LOCK_NAME : profile_string(profile, hold->holder);
}

static void append_doing(GString *text, Analysis *analysis, const Hold *hold, const char *place)
{
    static const char *const phrases[][2] = {
        [HOLDER_RUNNING] = {"running (no sample)", "running"},
        [HOLDER_ASLEEP] = {"asleep (no stack)", "asleep in"},
        [HOLDER_IN_IO] = {"in I/O", "in I/O, in"},
        [HOLDER_PREEMPTED] = {"preempted", "preempted in"},
        [HOLDER_WAITING] = {"waiting for a lock", "waiting for a lock in"},
    };
    const Profile *profile = analysis->profile;
    while (hold->awaited) {
        LockId lock = census_identify_hold(locks_census(analysis->locks), hold->awaited);
        g_string_append_printf(text, "waiting for %s", lock.row->label);
        hold = profile_hold(profile, hold->awaited);
        if (!hold->holder)
            return;
        g_string_append_printf(text, ", held %s %s: ", hold->flags & HOLD_UNTIL ? "until" : "by",
                               profile_string(profile, hold->holder));
        place = profile_string(profile, hold->place);
    }
    bool has_place = place && *place && !g_str_equal(place, UNSAMPLED_NAME) &&
                     !g_str_equal(place, UNTIL_RELEASE_NAME);
    g_string_append_printf(text, "%s%s%.*s", phrases[hold->state][has_place] ?: "",
                           has_place ? " " : "", has_place ? (int)strcspn(place, "@") : 0,
                           place ?: "");
}

/* The kernel's part of a sleep says less than the call that led to it. */
static const char *place_of(Analysis *analysis, const Query *query, const Portion *portion)
{
    return frames_place(key_frames(analysis, query, portion, SIZE_MAX), analysis->profile);
}

Shares *holder_doings(Analysis *analysis, const Query *query, const Group *group)
{
    Shares *doings = shares_new();
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = group_portion(group, i);
        const Hold *hold = portion_hold(analysis, portion);
        g_string_truncate(text, 0);
        if (hold->holder)
            append_doing(text, analysis, hold, place_of(analysis, query, portion));
        shares_add(doings, text->str, portion_period(portion));
    }
    return doings;
}

double holder_inferred(const Analysis *analysis, const Group *group)
{
    double inferred = 0;
    for (guint i = 0; i < group->portions->len; i++)
        if (portion_hold(analysis, group_portion(group, i))->flags & HOLD_INFERRED)
            inferred += portion_period(group_portion(group, i));
    return percent_of(inferred, sum_value(group->period));
}
