/* A query: which samples count, and by which keys they are grouped. */
#pragma once

#include "base/option.h"
#include "locks/locks.h"

enum { MOST_KEYS = 8 };

/* Each list is of alternatives, or NULL. */
typedef struct {
    char **events;
    bool only_holders;     /* unless `events` says: `held` and `blocking` in place of the rest */
    bool with_helpers;     /* likewise: also those that were recorded or made to build others */
    bool without_switches; /* unless `events` has them: the samples that waits are made of */
    /* These choose the samples that percentages refer to. */
    char **comms;
    char **pids;
    char **tids;
    char **cpus;
    /* These choose rows, and leave the percentages as they are. */
    char **images;
    char **symbols;
    char **callers;
    char **locks;
    char **reasons;
    char **where; /* KEY=VALUE, all of which must hold exactly, as for a row of an earlier query */
    bool only_stalls;      /* only what is blamed on a load, a store or the like */
    const bool *locations; /* by id: only the samples at those; see top_stalls.h */
} Filters;

typedef struct {
    char **keys; /* names, or NULL */
    Filters filters;
    bool raw;
    bool with_inlined;
    bool no_source;
    char **functions;   /* whose code is asked about, or NULL for all */
    bool exact;         /* those are whole names, and no patterns */
    unsigned line_size; /* of the cache, or zero: see query_line_size() */
    uint32_t interval;  /* of the key `time`, in milliseconds; zero for the usual */
    LockFiles lock_files;
    Syntax syntax;
} Query;

extern const Option query_options[];

/* What a profile must keep to answer the query. */
Keep query_needs(const Query *query);

static inline unsigned query_line_size(const Query *query)
{
    return query->line_size ?: 64;
}
