/* What each instruction of each sampled function costs, raw and blamed. */
#pragma once

#include "analysis/portion.h"

typedef struct {
    Amount raw;
    Sum blamed_samples;
    Sum blamed_period;
    const Suspect *suspect; /* the one that brought it the most blame, or NULL */
} InstructionCost;

/* Samples that fell on one instruction and were blamed on another. */
typedef struct {
    const Instruction *sampled;
    const Instruction *blamed;
    const Symbol *blamed_symbol;
    bool is_stall; /* unlike a sample that only moved to the instruction before it */
    double period;
} Link;

typedef struct {
    EventId event;
    ModuleId module;
    Image *image;
    const Symbol *symbol;
    const Function *function;
    InstructionCost *costs; /* one for each instruction */
    Amount raw;
    Sum blamed_period;
    const char *name;  /* as report shows it */
    uint64_t unplaced; /* period that a text gives the function but none of its instructions */
    GArray *links;     /* Link, from this function's samples, largest first */
    GArray *portions;  /* Portion: all that is blamed on the function */
    size_t rank;       /* among the functions of its event and that one's twins, from zero */
} FunctionCost;

/* Samples at an address whose code is not to be had. */
typedef struct {
    EventId event;
    LocationId location;
    Amount amount;
} StrayCost;

typedef struct {
    GPtrArray
        *functions; /* FunctionCost, by event and then by falling raw period; twins together */
    GArray *strays; /* StrayCost, by event, module and address */
    Amount *totals; /* for each event, what percentages refer to */
} Costs;

/* For the query's functions, or for all that have samples or blame, under its filters. */
Costs *costs_new(Analysis *analysis, const Query *query, GError **error);
void costs_free(Costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Costs, costs_free)

/* An instruction's shares of its function, each out of what the function has of that kind. */
static inline double raw_percent(const FunctionCost *function, double period)
{
    return percent_of(period, (double)(function->raw.period + function->unplaced));
}

static inline double blamed_percent(const FunctionCost *function, double period)
{
    return percent_of(period, sum_value(function->blamed_period) + (double)function->unplaced);
}
