/* What costs are divided by, so that runs of different lengths and speeds can be compared. */
#pragma once

#include "compare/events.h"
#include "compare/statistics.h"

typedef struct {
    const char *noun; /* "ns", "events", "samples", "%", "txn", or a counter's */
    Per per;          /* PER_DEFAULT if it is not divided */
} Unit;

static inline bool unit_is_percent(Unit unit)
{
    return g_str_equal(unit.noun, "%");
}

typedef struct {
    const Inputs *inputs;
    const Events *events;
    Per asked;
    Per per; /* never PER_DEFAULT */
} Scale;

/* Sets `per`, from the rest. */
bool scale_choose(Scale *scale, const Warnings *warnings, GError **error);

Unit event_unit(const Scale *scale, const char *event);

/* Part of a run's event, in that unit. */
Observation observe(const Scale *scale, const Digest *digest, const EventTotal *event,
                    double samples, double period);

/* Those in the time that a run's profile covers, or NaN if that is unknown. */
double run_transactions(const Scale *scale, const Digest *digest);

/* The logarithm of a measurement's length over that of the benchmark whose count divides it. */
double coverage_bias(const Run *run, double seconds);
