/*
 * A call tree as seen from chosen functions, outwards to their callers or inwards to their callees.
 * A branch is grown only when it is asked for. A function that calls itself is one step.
 */
#pragma once

#include "analysis/call_tree.h"

typedef enum { TO_CALLERS, TO_CALLEES } Direction;

/* The stacks of one event of a tree by function, which must outlast them. */
typedef struct Paths Paths;

Paths *paths_new(const CallTree *tree, EventId event, Direction direction);
void paths_free(Paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paths, paths_free)

typedef struct {
    const TreeFrame *function;
    Amount total;
    Amount self;    /* to callers, what fell in the root; to callees, what fell in this function */
    GArray *visits; /* where the stacks pass through it */
} Branch;

/*
 * A Branch for each function that matches, wherever it is in a stack, largest first. Without
 * patterns, callers start from every function and callees from the outermost frames.
 */
GArray *branches_at_root(const Paths *paths, char **patterns);

/* The same for every function if there are no patterns, and always in order of `total`. */
GArray *branches_by_total(const Paths *paths, char **patterns);

/* The Branches that one leads to, largest first. */
GArray *branches_from(const Paths *paths, const Branch *branch);
