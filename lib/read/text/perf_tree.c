#include "read/text/perf_tree.h"

#include "read/text/wrap.h"

#include <inttypes.h>
#include <math.h>

/* A run of frames, and what branches off after it. Nodes are in the order of the text. */
typedef struct {
    guint parent; /* itself, for the root of a tree */
    size_t column;
    guint first_frame;
    guint frame_count;
    StringId symbol;    /* of the tree's row */
    StringId outermost; /* the first frame on the way to this node, or zero */
    Decimal written;
    double percent; /* of the whole profile */
    double below;   /* the sum of its branches, as written and later of the whole profile */
    guint branches;
    bool is_flat; /* a chain of -g flat */
} Node;

struct Forest {
    Passage *passage;
    GArray *nodes;
    GArray *roots;  /* indexes of nodes */
    GArray *frames; /* StringId */
    uint64_t damaged_line;
    bool has_chains; /* of -g flat or -g folded */
    bool callers_first;
    bool omits_symbol; /* paths start at the caller of their row's function */
};

Forest *forest_new(Passage *passage)
{
    Forest *forest = g_new(Forest, 1);
    *forest = (Forest){
        .passage = passage,
        .nodes = g_array_new(FALSE, FALSE, sizeof(Node)),
        .roots = g_array_new(FALSE, FALSE, sizeof(guint)),
        .frames = g_array_new(FALSE, FALSE, sizeof(StringId)),
    };
    return forest;
}

void forest_free(Forest *forest)
{
    g_array_unref(forest->frames);
    g_array_unref(forest->roots);
    g_array_unref(forest->nodes);
    g_free(forest);
}

static Node *node_at(const Forest *forest, guint index)
{
    return &g_array_index(forest->nodes, Node, index);
}

static StringId frame_at(const Forest *forest, guint index)
{
    return g_array_index(forest->frames, StringId, index);
}

/* "12.34%" alone on its line, or with one space before a folded chain. */
static bool is_chain(const char *text, Decimal *percent)
{
    Word word = word_first(text);
    const char *after = word_end(word);
    if (!word.length || after[-1] != '%' || !word_percent(word, percent))
        return false;
    if (!*after)
        return word.start - text >= 8;
    return word.start == text && !is_blank(after[1]) && !strstr(after, "] ") &&
           (strchr(after, ';') || !strchr(after + 1, ' ') || strchr(after, '('));
}

bool line_is_branch(const Line *line)
{
    const char *text = skip_blanks(line->text);
    Decimal percent;
    return *text == '|' || (text > line->text && g_str_has_prefix(text, "--")) ||
           is_chain(line->text, &percent);
}

void forest_add_tree(Forest *forest, StringId symbol, Decimal percent)
{
    Node root = {.parent = forest->nodes->len,
                 .first_frame = forest->frames->len,
                 .symbol = symbol,
                 .written = percent,
                 .percent = percent.value};
    g_array_append_val(forest->roots, root.parent);
    g_array_append_val(forest->nodes, root);
}

static void add_branch(Forest *forest, size_t column, Decimal percent)
{
    guint index = forest->nodes->len - 1;
    while (node_at(forest, index)->parent != index && node_at(forest, index)->column >= column)
        index = node_at(forest, index)->parent;
    const Node *parent = node_at(forest, index);
    Node node = {index, column, forest->frames->len, 0, parent->symbol, parent->outermost, percent};
    g_array_append_val(forest->nodes, node);
}

static void add_frame(Forest *forest, const char *start, const char *end)
{
    Node *node = node_at(forest, forest->nodes->len - 1);
    StringId name = passage_string(forest->passage, word_between(start, end));
    if (!name)
        return;
    g_array_append_val(forest->frames, name);
    node->frame_count++;
    node->outermost = node->outermost ? node->outermost : name;
}

void forest_add_line(Forest *forest, const Line *line)
{
    const char *text = line->text + strspn(line->text, "| \t"), *end = line->text + line->length;
    const char *close = g_str_has_prefix(text, "--") ? strstr(text + 2, "--") : NULL;
    bool is_wrapped = text < end && !is_blank(*line->text);
    Decimal percent;
    if (is_chain(line->text, &percent)) {
        const char *frames = word_end(word_first(text));
        add_branch(forest, 1, percent);
        forest->has_chains = true;
        node_at(forest, forest->nodes->len - 1)->is_flat = frames == end;
        for (const char *at = frames, *next; at < end; at = next + 1)
            add_frame(forest, at, next = strchrnul(at, ';'));
    } else if (!is_wrapped && g_str_has_prefix(text, "---")) {
        add_frame(forest, text + 3, end);
    } else if (!is_wrapped && close && word_percent(word_between(text + 2, close), &percent)) {
        add_branch(forest, column_of(line->text, text), percent);
        add_frame(forest, close + 2, end);
    } else if (is_wrapped || close) {
        forest->damaged_line = line->number;
    } else {
        add_frame(forest, text, end);
    }
}

static bool ends_in_symbol(const Forest *forest, const Node *node)
{
    return node->frame_count &&
           frame_at(forest, node->first_frame + node->frame_count - 1) == node->symbol;
}

/* It stands for the branches that were too small to show. perf may call it inlined. */
static bool is_remainder(const Forest *forest, const Node *node)
{
    return node->frame_count &&
           g_str_has_prefix(
               profile_string(forest->passage->profile, frame_at(forest, node->first_frame)),
               "[...]");
}

/* Orders chains as a dictionary does, so that each comes right before those that start with it. */
static int compare_chains(gconstpointer left, gconstpointer right, gpointer forest)
{
    const Node *a = node_at(forest, *(const guint *)left),
               *b = node_at(forest, *(const guint *)right);
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    for (guint i = 0; i < MIN(a->frame_count, b->frame_count); i++) {
        StringId x = frame_at(forest, a->first_frame + i), y = frame_at(forest, b->first_frame + i);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return (a->frame_count > b->frame_count) - (a->frame_count < b->frame_count);
}

static bool includes_chain(const Forest *forest, const Node *outer, const Node *inner)
{
    const StringId *frames = (const StringId *)forest->frames->data;
    return outer->frame_count < inner->frame_count &&
           outer->written.value >= inner->written.value &&
           memcmp(frames + outer->first_frame, frames + inner->first_frame,
                  outer->frame_count * sizeof *frames) == 0;
}

/* A flat chain's share includes the longer chains that start with it. Makes them its branches. */
static void nest_flat_chains(Forest *forest)
{
    g_autoptr(GArray) chains = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < forest->nodes->len; i++)
        if (node_at(forest, i)->is_flat && node_at(forest, i)->frame_count)
            g_array_append_val(chains, i);
    g_array_sort_with_data(chains, compare_chains, forest);
    const guint *order = (const guint *)chains->data;
    for (guint i = 1; i < chains->len; i++) {
        Node *node = node_at(forest, order[i]);
        guint outer = order[i - 1];
        if (outer < node->parent) /* of an earlier tree */
            continue;
        while (outer != node->parent && !includes_chain(forest, node_at(forest, outer), node))
            outer = node_at(forest, outer)->parent;
        node->parent = outer;
    }
    for (guint i = chains->len; i--;) {
        Node *node = node_at(forest, order[i]);
        const Node *parent = node_at(forest, node->parent);
        guint shared = parent->is_flat ? parent->frame_count : 0;
        node->first_frame += shared;
        node->frame_count -= shared;
    }
}

static void sum_branches(Forest *forest)
{
    for (guint i = 0; i < forest->nodes->len; i++) {
        Node *node = node_at(forest, i), *parent = node_at(forest, node->parent);
        if (node == parent)
            continue;
        parent->below += node->written.value;
        parent->branches++;
    }
}

/* A row's function is at the start of every path or at its end, unless that was cut off. */
static bool find_direction(Forest *forest, bool by_symbol)
{
    size_t count = 0;
    double weight = 0, paths = 0, starting = 0, ending = 0; /* each as heavy as its row */
    bool has_recursion = false;
    for (guint i = 0; i < forest->nodes->len; i++) {
        const Node *node = node_at(forest, i);
        if (node->parent == i)
            weight = node->written.value + node->written.rounding;
        if (node->branches || !node->outermost || is_remainder(forest, node))
            continue;
        bool starts = node->outermost == node->symbol, ends = ends_in_symbol(forest, node);
        if (starts && ends) { /* which could be read either way */
            has_recursion |= node->frame_count > 1 ||
                             (node->parent != i && node_at(forest, node->parent)->outermost);
            continue;
        }
        count++;
        paths += weight;
        starting += starts * weight;
        ending += ends * weight;
    }
    if (!count)
        return !has_recursion;
    forest->callers_first = ending > 0;
    forest->omits_symbol = by_symbol && !forest->callers_first && 2 * starting < paths && count > 1;
    if (forest->omits_symbol)
        return true;
    return forest->callers_first ? 2 * ending > paths - starting : 2 * starting > paths;
}

/*
 * Percentages are of the whole profile if they can be, and else of the branch that they are in.
 * Chains rule out the second, and so do branches that add up to exactly what their parent has.
 * The second also leaves out the stacks that end at a fork, as those of a recursive function do.
 */
static bool find_percent_base(Forest *forest)
{
    bool of_whole = true, of_branch = !forest->has_chains;
    for (guint i = 0; i < forest->nodes->len; i++) {
        Node *node = node_at(forest, i);
        double slack = (node->branches + 1) * node->written.rounding * 1.1;
        bool splits_parent = node->branches > 1 && fabs(node->below - node->written.value) <= slack;
        bool hides_stacks = forest->callers_first && node->parent != i && node->branches &&
                            ends_in_symbol(forest, node);
        of_whole &= node->below <= node->written.value + slack;
        of_branch &= !hides_stacks;
        of_branch &= node->below <= 100 + slack && (!splits_parent || node->below >= 100 - slack);
        node->below = 0;
    }
    for (guint i = 0; i < forest->nodes->len; i++) {
        Node *node = node_at(forest, i), *parent = node_at(forest, node->parent);
        if (node == parent)
            continue;
        node->percent = node->written.value * (of_whole ? 1 : parent->percent / 100);
        parent->below += is_remainder(forest, node) ? 0 : node->percent;
    }
    return of_whole || of_branch;
}

bool forest_resolve(Forest *forest, bool by_symbol)
{
    Passage *passage = forest->passage;
    if (!forest->frames->len)
        return false;
    nest_flat_chains(forest);
    sum_branches(forest);
    if (forest->damaged_line)
        passage_diagnose(passage, SEVERITY_WARNING,
                         "line %" PRIu64
                         ": a call tree is wrapped or damaged, so the table has no stacks",
                         forest->damaged_line);
    else if (!find_direction(forest, by_symbol))
        passage_diagnose(
            passage, SEVERITY_WARNING,
            "the call trees do not show which way they run, so the table has no stacks");
    else if (!find_percent_base(forest))
        passage_diagnose(
            passage, SEVERITY_WARNING,
            "the call trees do not show how much each path has, so the table has no stacks");
    else
        return true;
    return false;
}

/* The callers on the way to a node, innermost first. */
static StackId stack_to(Forest *forest, guint index, uint32_t flags)
{
    Passage *passage = forest->passage;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(LocationId));
    Location location = {.module = passage_module(passage, word_of(""))};
    for (const Node *node = node_at(forest, index);; node = node_at(forest, index = node->parent)) {
        if (path->len + node->frame_count > MOST_FRAMES)
            return 0;
        for (guint i = node->frame_count; i--;) {
            location.symbol = frame_at(forest, node->first_frame + i);
            LocationId frame = profile_add_location(passage->profile, &location);
            g_array_append_val(path, frame);
        }
        if (node->parent == index)
            break;
    }
    LocationId *frames = (LocationId *)path->data;
    for (guint i = 0; !forest->callers_first && i < path->len / 2; i++) {
        LocationId other = frames[path->len - 1 - i];
        frames[path->len - 1 - i] = frames[i];
        frames[i] = other;
    }
    guint own = !forest->omits_symbol;
    return profile_add_stack(passage->profile, (Stack){frames + own, path->len - own, flags});
}

void forest_visit(Forest *forest, size_t tree, StackVisitor *visit, void *data)
{
    const guint *roots = (const guint *)forest->roots->data;
    guint end = tree + 1 < forest->roots->len ? roots[tree + 1] : forest->nodes->len;
    for (guint i = roots[tree]; i < end; i++) {
        const Node *node = node_at(forest, i);
        bool reaches_symbol =
            forest->callers_first
                ? ends_in_symbol(forest, node)
                : node->outermost && (forest->omits_symbol || node->outermost == node->symbol);
        double own = node->percent - node->below;
        if (!reaches_symbol || is_remainder(forest, node) ||
            own <= node->branches * node->written.rounding)
            continue;
        /* What the branches leave over may have gone on in branches too small to show. */
        visit(stack_to(forest, i, node->branches && !forest->callers_first ? STACK_CUT_SHORT : 0),
              own, data);
    }
}
