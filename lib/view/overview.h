/* The sections of the overview that are about locks and time. */
#pragma once

#include "analysis/ceilings.h"
#include "analysis/lock_costs.h"
#include "view/report.h"

typedef struct {
    Analysis *analysis;
    const View *view;
    Groups *locks;
    LockCosts costs;
    Groups *holders;  /* `held` and `blocking`, by lock and holder; NULL if they are unknown */
    GArray *ceilings; /* likewise */
    bool is_whole;    /* no filter leaves out a part of its threads' time */
} Overview;

/* How the threads' time divides, a strip of that over time, and the episodes. */
bool overview_add_time(Result *result, const Overview *overview, GError **error);

void overview_add_locks(Result *result, const Overview *overview);
bool overview_add_waits(Result *result, const Overview *overview, GError **error);

/* For people: lines under a lock's row, and a note under their table. */
void holders_add_remarks(Table *table, const Overview *overview, const char *lock);
bool holders_have_ceiling(const Overview *overview);
void holders_add_ceiling(Table *table, const Overview *overview);

/* The percentage of the time for which a lock was held exclusively; NaN if that is unknown. */
double holders_held_percent(const Overview *overview, const char *lock);

void holders_add_for_machines(Result *result, const Overview *overview);

/* Whether a group of `holders` is the blocking on a lock. */
bool holders_is_blocking(const Overview *overview, const Group *group, const char *lock);

/* "blocked by flush: asleep in fdatasync", or why there is no holder. To be freed. */
char *holders_phrase(const Overview *overview, const Group *group);
