/* What each lock costs, on the CPU and off it. */
#pragma once

#include "analysis/lock_usage.h"

typedef struct {
    const char *label;
    const Group *running; /* of the main event and its twins; or NULL */
    const Group *asleep;  /* or NULL */
    double spinning;      /* of the running period: in spin loops, and in the kernel for the lock */
    double seconds;       /* asleep and spinning; in a profile without times, the spinning period */
    bool is_contended;    /* else it is only used often */
    bool retries;         /* its attempts mostly fail, so that acquiring it is spinning too */
} LockCost;

typedef struct {
    GArray *locks;           /* LockCost: the contended by `seconds`, then the rest by period */
    const Event *event;      /* the main one on the CPU, or NULL */
    double seconds_a_period; /* of that event; NaN if unknown */
    double percent;          /* of that event that is lock time */
    /*
     * A share is a period over one event's total. So the periods of twins are added up and then
     * multiplied by this, which makes all of them together as large as the main event.
     */
    double scale;
    GPtrArray *joined; /* owns the Groups of `running` */
} LockCosts;

/* `groups` are by the key `lock` alone. */
LockCosts lock_costs(Analysis *analysis, const Groups *groups);
void lock_costs_clear(LockCosts *costs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LockCosts, lock_costs_clear)

/* In a spin loop, or in the kernel for a lock. */
bool portion_is_spinning(Analysis *analysis, const LockCost *cost, const Portion *portion);

/* NaN if the event's samples do not say how long they stand for. */
double seconds_a_period(const Event *event, Amount total);
