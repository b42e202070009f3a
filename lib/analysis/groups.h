/* The heart of every command: filter the samples, and add them up by keys. */
#pragma once

#include "analysis/analysis.h"
#include "table/table.h"

#include <math.h>

enum { MOST_KEYS = 8 };

/* Blame splits samples, so a sum is a whole part and what the splits added to it. */
typedef struct {
    uint64_t whole;
    double split;
} Sum;

static inline double sum_value(Sum sum)
{
    return (double)sum.whole + sum.split;
}

static inline void sum_add_share(Sum *sum, uint64_t amount, double share)
{
    if (share == 1)
        sum->whole += amount;
    else
        sum->split += (double)amount * share;
}

/* NaN, which makes an empty cell, if the whole is zero. */
static inline double percent_of(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : NAN;
}

/* A count, or the share of it that is blamed on one instruction. */
typedef struct {
    const Count *count;
    const Suspect *suspect; /* NULL if no key counts blamed samples, or the code is unknown */
} Portion;

static inline double portion_share(const Portion *portion)
{
    return portion->suspect ? portion->suspect->share : 1;
}

static inline double portion_period(const Portion *portion)
{
    return (double)portion->count->amount.period * portion_share(portion);
}

typedef struct {
    EventId event;
    const char *values[MOST_KEYS]; /* one for each key; empty where unknown */
    Sum samples;
    Sum period;
    Sum weight;
    Portion heaviest; /* the largest part, which stands for the group's symbol and code */
    GArray *portions; /* all of them, if a key needs them; else NULL */
} Group;

typedef struct Key Key;

typedef struct {
    const Key *keys[MOST_KEYS];
    size_t key_count;
    GArray *groups; /* Group, by event and then by falling period; ties in order of their values */
    Amount *totals; /* for each event, what percentages refer to; zero if it is filtered out */
    bool is_blamed;
    Count *sums;              /* that stand for several of the profile's counts, or NULL */
    GPtrArray *portion_lists; /* owns those of the groups; NULL if no key needs them */
} Groups;

/* Uses the query's keys and filters. The values last as long as the analysis. */
Groups *groups_new(Analysis *analysis, const Query *query, GError **error);
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)

/* The same, by other keys than the query's. */
Groups *groups_by(Analysis *analysis, const Query *query, const char *const *keys, GError **error);

typedef bool GroupTest(const Group *group, const Profile *profile);

/* Drops the groups that are not wanted. */
void groups_keep(Groups *groups, GroupTest *is_wanted, const Profile *profile);

typedef bool PortionTest(const Portion *portion);

/* As groups_by(), of some portions only. */
Groups *groups_where(Analysis *analysis, const Query *query, const char *const *keys,
                     PortionTest *is_wanted, GError **error);

/* The column for a key's values: "symbol" for "sym". Its type is COLUMN_TEXT. */
Column key_column(const Key *key);

static inline const Group *groups_at(const Groups *groups, size_t index)
{
    return &g_array_index(groups->groups, Group, index);
}

static inline double group_percent(const Groups *groups, const Group *group)
{
    return percent_of(sum_value(group->period), (double)groups->totals[group->event].period);
}
