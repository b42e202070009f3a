/*
 * The call trees under the rows of perf report. The text does not say which way they run, or what
 * their percentages are of, so stacks are taken from them only where the trees as a whole show it.
 */
#pragma once

#include "read/text/passage.h"

typedef struct Forest Forest;

Forest *forest_new(Passage *passage);
void forest_free(Forest *forest);

/* Whether a line is a branch, or a chain of -g flat or -g folded. Frames alone do not show. */
bool line_is_branch(const Line *line);

/* Starts the tree of the next row. Trees are numbered from zero. */
void forest_add_tree(Forest *forest, StringId symbol, Decimal percent);
void forest_add_line(Forest *forest, const Line *line);

/*
 * After the last line: whether the trees determine stacks. Tells the user if they do not.
 * A table that is sorted by symbol first leaves out the first frame of each tree.
 */
bool forest_resolve(Forest *forest, bool by_symbol);

typedef void StackVisitor(StackId stack, double percent, void *data);

/* Visits the stacks of a tree, each with its percentage of the whole profile. */
void forest_visit(Forest *forest, size_t tree, StackVisitor *visit, void *data);
