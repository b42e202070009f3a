/* The heart of every command: filter the samples, and add them up by keys. */
#pragma once

#include "analysis/keys/key.h"

typedef struct {
    EventId event;
    /* One for each key, and empty where unknown. In one analysis, equal texts have one address. */
    const char *values[MOST_KEYS];
    Sum samples;
    Sum period;
    Sum weight;
    Portion heaviest; /* the largest part, which stands for the group's symbol and code */
    double heaviest_period;
    GArray *portions; /* all of them, if a key keeps them; else NULL */
} Group;

void group_clear(Group *group);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Group, group_clear)

/* Adds a group to that of its twins. Portions are added only if `sum` has an array for them. */
void group_join(Group *sum, const Group *twin);

typedef struct {
    const Key *keys[MOST_KEYS];
    size_t key_count;
    GArray *groups; /* Group, by event and then by falling period; ties in order of their values */
    Amount *totals; /* for each event, what percentages refer to; zero if it is filtered out */
    bool is_blamed;
    Count *sums; /* that stand for several of the profile's counts, or NULL */
} Groups;

/* Uses the query's keys and filters. The values last as long as the analysis. */
Groups *groups_new(Analysis *analysis, const Query *query, GError **error);
void groups_free(Groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)

/* The same, by other keys than the query's. */
Groups *groups_by(Analysis *analysis, const Query *query, const char *const *keys, GError **error);

/* The heaviest of `finer` within a group. Their keys begin with those of `groups`. Or NULL. */
const Group *groups_within(const Groups *finer, const Groups *groups, const Group *group);

static inline const Group *groups_at(const Groups *groups, size_t index)
{
    return &g_array_index(groups->groups, Group, index);
}

static inline double group_percent(const Groups *groups, const Group *group)
{
    return percent_of(sum_value(group->period), (double)groups->totals[group->event].period);
}

static inline const Portion *group_portion(const Group *group, size_t index)
{
    return &g_array_index(group->portions, Portion, index);
}
