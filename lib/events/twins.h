/*
 * A processor with several kinds of core has an event for each: cpu_core/cycles/ and
 * cpu_atom/cycles/ are twins. Either alone has only what happened to run on its cores.
 */
#pragma once

#include "profile/profile.h"

/* The arrays are by event. An event without a twin leads itself. */
typedef struct {
    EventId *leaders; /* the twin with the largest period */
    EventId *firsts;  /* the twin that comes first in the profile */
    Amount *totals;   /* of an event and its twins together */
} Twins;

/* `totals` are by event, or NULL if they do not matter. */
Twins twins_find(const Profile *profile, const Amount *totals);
void twins_clear(Twins *twins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Twins, twins_clear)

/* "cycles:u" for cpu_core/cycles/u. To be freed. */
char *twins_name(const Event *event);

/* Whether a PMU counts on just one kind of core, if there are several. */
bool pmu_is_of_core_kind(const char *pmu);
