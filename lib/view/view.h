/* What is to be shown of a query's answer, and to whom. */
#pragma once

#include "analysis/analysis.h"
#include "table/result.h"

typedef enum {
    VIEW_TABLE, /* by the keys, or the overview if there are none */
    VIEW_CALLERS,
    VIEW_CALLEES,
    VIEW_ANNOTATE,
    VIEW_CHILDREN, /* every function with its callees included: a tree of one level */
} ViewKind;

/* What an output format wants beside the usual tables. */
typedef enum {
    WANT_PEOPLE = 1 << 0, /* those for people, and no more than the top rows unless --limit says */
    WANT_STACKS = 1 << 1, /* the call tree; without WANT_PEOPLE, that alone */
    WANT_CODE = 1 << 2,   /* the tables of annotate/page.c */
    WANT_LINES = 1 << 3,  /* in the call tree: addresses and source lines */
    WANT_LONG_TABLES = 1 << 4, /* people can scroll and search, so the top rows are many more */
    WANT_ALL = 1 << 5,         /* even the holders of a run in which nobody waited */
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
    ViewKind kind;
    Query query;
    Wants wants;
    Limit limit;
    Limit depth;      /* of a tree */
    Percentage least; /* the smallest branch of a tree, or the coldest instruction, to show */
    char *type;       /* to annotate in place of functions, or NULL */
    char **roots;     /* where a tree starts. Unlike --symbol, each must be on a stack */
    bool full;
    bool with_samples; /* a tree shows people its counts too */
} View;

/* Those beside the query's. */
extern const Option view_options[];

/* What a profile must keep for the view. */
Keep view_needs(const View *view);

/* Whether it shows the causes of stalls, if the profile can tell them. */
bool view_shows_stalls(const View *view);

/* How many rows to show, where people would get `usual`. SIZE_MAX is all. */
size_t view_row_limit(const View *view, size_t usual);

/* The tables of hotlock-report or hotlock-annotate, with the analysis's diagnostics. */
Result *view_answer(Analysis *analysis, const View *asked, GError **error);

static inline bool view_is_for_people(const View *view)
{
    return view->wants & WANT_PEOPLE;
}

static inline bool view_is_overview(const View *view)
{
    return view->kind == VIEW_TABLE && !view->query.keys;
}

static inline bool view_is_tree(const View *view)
{
    return view->kind == VIEW_CALLERS || view->kind == VIEW_CALLEES || view->kind == VIEW_CHILDREN;
}

static inline double view_least_percent(const View *view, double usual)
{
    return view->least.is_set ? view->least.percent : usual;
}
