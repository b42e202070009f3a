#include "analysis/branches.h"

#include "analysis/filter.h"

struct Paths {
    const CallTree *tree;
    Direction direction;
    GArray *steps;  /* the frames of each leaf from the sampled one outwards, between TREE_NONEs */
    GArray *starts; /* a Visit to the first step of each leaf */
};

/* A place in a leaf's stack. */
typedef struct {
    uint32_t leaf;
    uint32_t step;
    bool is_self; /* see Branch.self */
} Visit;

static uint32_t frame_at(const Paths *paths, uint32_t step)
{
    return g_array_index(paths->steps, uint32_t, step);
}

static void add_step(Paths *paths, uint32_t frame)
{
    if (paths->steps->len == 0 || frame != frame_at(paths, paths->steps->len - 1))
        g_array_append_val(paths->steps, frame);
}

Paths *paths_new(const CallTree *tree, EventId event, Direction direction)
{
    Paths *paths = g_new(Paths, 1);
    *paths = (Paths){tree, direction, g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                     g_array_new(FALSE, FALSE, sizeof(Visit))};
    add_step(paths, TREE_NONE);
    for (uint32_t i = 0; i < tree->leaves->len; i++) {
        const TreeLeaf *leaf = tree_leaf(tree, i);
        if (leaf->event != event)
            continue;
        g_array_append_vals(paths->starts, &(Visit){i, paths->steps->len}, 1);
        for (uint32_t call = leaf->call; call != TREE_NONE; call = tree_call(tree, call)->caller)
            add_step(paths, tree_call(tree, call)->frame);
        add_step(paths, TREE_NONE);
    }
    return paths;
}

void paths_free(Paths *paths)
{
    g_array_unref(paths->starts);
    g_array_unref(paths->steps);
    g_free(paths);
}

/* Branches while visits are being sorted into them. */
typedef struct {
    const Paths *paths;
    bool by_self; /* the order that they will have */
    GArray *branches;
    Interner ids; /* by frame */
} Fork;

static void branch_clear(void *branch)
{
    g_array_unref(((Branch *)branch)->visits);
}

static Fork fork_start(const Paths *paths, bool by_self)
{
    Fork fork = {paths, by_self, g_array_new(FALSE, FALSE, sizeof(Branch))};
    g_array_set_clear_func(fork.branches, branch_clear);
    interner_init(&fork.ids, sizeof(uint64_t), sizeof(uint64_t));
    return fork;
}

static void fork_add(Fork *fork, Visit visit)
{
    const CallTree *tree = fork->paths->tree;
    uint64_t frame = frame_at(fork->paths, visit.step);
    uint32_t id = interner_add(&fork->ids, &frame, sizeof frame);
    if (id == fork->branches->len) {
        Branch fresh = {tree_frame(tree, frame), .visits = g_array_new(FALSE, FALSE, sizeof visit)};
        g_array_append_val(fork->branches, fresh);
    }
    Branch *branch = &g_array_index(fork->branches, Branch, id);
    g_array_append_val(branch->visits, visit);
    amount_add(&branch->total, tree_leaf(tree, visit.leaf)->amount);
    if (visit.is_self)
        amount_add(&branch->self, tree_leaf(tree, visit.leaf)->amount);
}

static int compare_branches(const void *left, const void *right, void *data)
{
    const Branch *a = left, *b = right;
    const Fork *fork = data;
    const CallTree *tree = fork->paths->tree;
    if (fork->by_self && a->self.period != b->self.period)
        return a->self.period > b->self.period ? -1 : 1;
    if (a->total.period != b->total.period)
        return a->total.period > b->total.period ? -1 : 1;
    return strcmp(tree_text(tree, a->function->name), tree_text(tree, b->function->name))
               ?: strcmp(tree_text(tree, a->function->image), tree_text(tree, b->function->image));
}

static GArray *fork_finish(Fork *fork)
{
    interner_clear(&fork->ids);
    g_array_sort_with_data(fork->branches, compare_branches, fork);
    return fork->branches;
}

static bool *find_roots(const CallTree *tree, char **patterns)
{
    bool *is_root = g_new(bool, tree->frames.count);
    for (uint32_t id = 0; id < tree->frames.count; id++) {
        StringId name = tree_frame(tree, id)->name;
        is_root[id] = filter_matches_function(patterns, name ? tree_text(tree, name) : NULL);
    }
    return is_root;
}

static uint32_t outermost_step(const Paths *paths, uint32_t step)
{
    while (frame_at(paths, step + 1) != TREE_NONE)
        step++;
    return step;
}

/* Each function of a stack is visited only where it is outermost, so recursion counts once. */
static GArray *branches_of_functions(const Paths *paths, char **patterns, bool by_self)
{
    Fork fork = fork_start(paths, by_self);
    g_autofree bool *is_root = find_roots(paths->tree, patterns);
    g_autofree const Visit **seen_from = g_new0(const Visit *, paths->tree->frames.count);
    for (guint i = 0; i < paths->starts->len; i++) {
        const Visit *start = &g_array_index(paths->starts, Visit, i);
        uint32_t step = outermost_step(paths, start->step);
        for (uint32_t frame; (frame = frame_at(paths, step)) != TREE_NONE; step--) {
            if (is_root[frame] && seen_from[frame] != start)
                fork_add(&fork, (Visit){start->leaf, step, frame == frame_at(paths, start->step)});
            seen_from[frame] = start;
        }
    }
    return fork_finish(&fork);
}

static GArray *branches_of_outermost(const Paths *paths)
{
    Fork fork = fork_start(paths, false);
    for (guint i = 0; i < paths->starts->len; i++) {
        const Visit *start = &g_array_index(paths->starts, Visit, i);
        uint32_t step = outermost_step(paths, start->step);
        fork_add(&fork, (Visit){start->leaf, step, step == start->step});
    }
    return fork_finish(&fork);
}

GArray *branches_at_root(const Paths *paths, char **patterns)
{
    if (!patterns && paths->direction == TO_CALLEES)
        return branches_of_outermost(paths);
    return branches_of_functions(paths, patterns, paths->direction == TO_CALLERS);
}

GArray *branches_by_total(const Paths *paths, char **patterns)
{
    return branches_of_functions(paths, patterns, false);
}

GArray *branches_from(const Paths *paths, const Branch *branch)
{
    Fork fork = fork_start(paths, false);
    for (guint i = 0; i < branch->visits->len; i++) {
        Visit visit = g_array_index(branch->visits, Visit, i);
        visit.step += paths->direction == TO_CALLERS ? 1 : -1;
        if (frame_at(paths, visit.step) == TREE_NONE)
            continue;
        if (paths->direction == TO_CALLEES)
            visit.is_self = frame_at(paths, visit.step - 1) == TREE_NONE;
        fork_add(&fork, visit);
    }
    return fork_finish(&fork);
}
