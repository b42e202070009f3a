/* A query: which samples count, and by which keys they are grouped. */
#pragma once

#include "base/option.h"
#include "locks/locks.h"
#include "read/read.h"

/* Each is a list of alternatives, or NULL. */
typedef struct {
    char **events;
    /* These choose the samples that percentages refer to. */
    char **comms;
    char **pids;
    char **tids;
    char **cpus;
    /* These choose rows, and leave the percentages as they are. */
    char **images;
    char **symbols;
    char **callers;
} Filters;

typedef enum {
    VIEW_TABLE, /* by the keys, or the overview if there are none */
    VIEW_CALLERS,
    VIEW_CALLEES,
    VIEW_ANNOTATE,
} View;

/* Tables that an output format wants beside the usual ones. */
typedef enum {
    WANT_PEOPLE = 1 << 0, /* those for people, and no more than the top rows unless --limit says */
    WANT_STACKS = 1 << 1,
    WANT_CODE = 1 << 2,
    WANT_LINES = 1 << 3,       /* in the stacks: addresses and source lines, blamed unless --raw */
    WANT_LONG_TABLES = 1 << 4, /* people can scroll and search, so the top rows are many more */
} Wants;

typedef struct {
    bool is_set;
    unsigned rows; /* zero is all */
} Limit;

typedef struct {
    bool is_set;
    double percent;
} Percentage;

typedef struct {
    View view;
    char **keys; /* names, or NULL */
    Filters filters;
    Limit limit;
    Limit depth;      /* of a tree */
    Percentage least; /* the smallest branch of a tree, or the coldest instruction, to show */
    Wants wants;
    bool raw;
    bool with_inlined;
    bool no_source;
    char **functions;   /* to annotate, or NULL for the hottest */
    char *type;         /* to annotate in their place, or NULL */
    unsigned line_size; /* of the cache, or zero: see query_line_size() */
    LockFiles lock_files;
    bool full;
    Syntax syntax;
} Query;

extern const Option query_options[];

/* What a profile must keep to answer the query. */
Keep query_needs(const Query *query);

/* How many rows to show, where people would get `usual`. SIZE_MAX is all. */
size_t query_row_limit(const Query *query, size_t usual);

static inline bool query_is_overview(const Query *query)
{
    return query->view == VIEW_TABLE && !query->keys;
}

static inline double query_least_percent(const Query *query, double usual)
{
    return query->least.is_set ? query->least.percent : usual;
}

/* The source to show for an instruction, or NULL. */
static inline const char *query_source(const Query *query, Image *image, uint64_t address)
{
    return query->no_source ? NULL : image_source_at(image, address);
}

static inline unsigned query_line_size(const Query *query)
{
    return query->line_size ?: 64;
}
