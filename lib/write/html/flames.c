/* Call trees as flame graphs, pruned to a size that a page can carry. */
#include "base/text.h"
#include "write/html/html.h"

enum { FRAMES_IN_ALL = 30000, FEWEST_FRAMES = 1500 };

/* The page shades a frame by its FrameKind, or as one that stands for pruned ones. */
enum { SHADE_MERGED = FRAME_IN_KERNEL + 1 };

/* A report has a share and its samples; a diff has the variant's figure and the baseline's. */
typedef struct {
    double value;
    double other;
} Figures;

/* What a graph has at one call of its tree. */
typedef struct {
    bool is_used;
    Figures self;
    Figures merged; /* of the children that were pruned */
    double weight;  /* with all below it; the lightest are pruned */
    uint32_t index; /* in the output */
} Node;

typedef struct {
    json_t *heading;
    const CallTree *tree;
    GArray *nodes; /* the root, then one for each call; so a parent comes before its children */
    bool is_diff;
    EventId event; /* of a report */
} Flame;

static Node *node_at(const Flame *flame, uint32_t id)
{
    return &g_array_index(flame->nodes, Node, id);
}

static uint32_t node_of(uint32_t call)
{
    return call == TREE_NONE ? 0 : call + 1;
}

static Node *parent_of(const Flame *flame, uint32_t id)
{
    return node_at(flame, node_of(tree_call(flame->tree, id - 1)->caller));
}

static Flame *flame_new(json_t *heading, const CallTree *tree, bool is_diff)
{
    Flame *flame = g_new(Flame, 1);
    *flame = (Flame){heading, tree, g_array_new(FALSE, TRUE, sizeof(Node)), is_diff};
    return flame;
}

static void flame_free(void *data)
{
    Flame *flame = data;
    json_decref(flame->heading);
    g_array_unref(flame->nodes);
    g_free(flame);
}

static void figures_add(Figures *sum, Figures more)
{
    sum->value += more.value;
    sum->other += more.other;
}

static void flame_add(Flame *flame, uint32_t call, Figures figures)
{
    g_array_set_size(flame->nodes, MAX(flame->nodes->len, node_of(call) + 1));
    Node *node = node_at(flame, node_of(call));
    node->is_used = true;
    figures_add(&node->self, figures);
}

static void add_events(GPtrArray *flames, const CallTree *tree)
{
    for (guint i = 0; i < tree->leaves->len; i++) {
        const TreeLeaf *leaf = tree_leaf(tree, i);
        const TreeEvent *event = tree_event(tree, leaf->event);
        if (i == 0 || leaf[-1].event != leaf->event) {
            json_t *heading =
                json_pack("{so ss}", "event", json_from_text(event->event.name), "unit", "%");
            Flame *flame = flame_new(heading, tree, false);
            flame->event = leaf->event;
            g_ptr_array_add(flames, flame);
        }
        double percent = 100 * (double)leaf->amount.period / (double)MAX(event->total.period, 1);
        flame_add(flames->pdata[flames->len - 1], leaf->call,
                  (Figures){percent, (double)leaf->amount.samples});
    }
}

static void add_comparisons(GPtrArray *flames, const GArray *stacks, const CallTree *tree)
{
    for (guint i = 0; i < stacks->len; i++) {
        const ComparedStack *stack = &g_array_index(stacks, ComparedStack, i);
        const StackHeading *own = &stack->heading;
        if (i == 0 || memcmp(&stack[-1].heading, own, sizeof *own) != 0) {
            json_t *heading =
                json_pack("{so so so so}", "event", json_from_text(own->event), "point",
                          json_from_text(own->point), "variant", json_from_text(own->variant),
                          "unit", json_from_text(own->unit));
            g_ptr_array_add(flames, flame_new(heading, tree, true));
        }
        flame_add(flames->pdata[flames->len - 1], stack->call,
                  (Figures){stack->value, stack->base});
    }
}

static int compare_falling(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* Weighs the nodes, and returns the weight that one must exceed to be among the `most`. */
static double weigh(const Flame *flame, size_t most)
{
    g_autofree double *weights = g_new(double, flame->nodes->len);
    size_t count = 0;
    for (uint32_t id = flame->nodes->len; id-- > 0;) {
        Node *node = node_at(flame, id);
        if (!node->is_used)
            continue;
        node->weight += node->self.value + (flame->is_diff ? node->self.other : 0);
        weights[count++] = node->weight;
        if (id > 0) {
            parent_of(flame, id)->is_used = true;
            parent_of(flame, id)->weight += node->weight;
        }
    }
    if (count <= most)
        return -1;
    qsort(weights, count, sizeof *weights, compare_falling);
    return weights[most];
}

/* Returns how many nodes were merged into their parents. */
static size_t prune(const Flame *flame, double bar)
{
    size_t pruned = 0;
    for (uint32_t id = flame->nodes->len; id-- > 1;) {
        Node *node = node_at(flame, id);
        if (!node->is_used || node->weight > bar)
            continue;
        figures_add(&parent_of(flame, id)->merged, node->self);
        figures_add(&parent_of(flame, id)->merged, node->merged);
        node->is_used = false;
        pruned++;
    }
    return pruned;
}

static void append_frame(json_t *frames, uint32_t parent, StringId name, int shade, Figures self)
{
    json_array_append_new(frames, json_pack("[iii oo]", (int)parent, (int)name, shade,
                                            html_number(self.value), html_number(self.other)));
}

static void append_node(json_t *frames, const Flame *flame, uint32_t id, StringPool *names)
{
    const CallTree *tree = flame->tree;
    const TreeFrame *frame =
        id ? tree_frame(tree, tree_call(tree, id - 1)->frame) : &(TreeFrame){0};
    g_autofree char *name = text_printable(tree_text(tree, frame->name));
    Node *node = node_at(flame, id);
    node->index = json_array_size(frames);
    append_frame(frames, id ? parent_of(flame, id)->index : 0, string_pool_id(names, name),
                 frame->kind, node->self);
    if (node->merged.value > 0 || node->merged.other > 0)
        append_frame(frames, node->index, 0, SHADE_MERGED, node->merged);
}

/* The frame that has a call's own samples. That of pruned calls comes right after their parent. */
static uint32_t frame_of(const Flame *flame, uint32_t call)
{
    uint32_t id = node_of(call);
    if (node_at(flame, id)->is_used)
        return node_at(flame, id)->index;
    while (!node_at(flame, id)->is_used)
        id = node_of(tree_call(flame->tree, id - 1)->caller);
    return node_at(flame, id)->index + 1;
}

/* Gives each frame that has samples of its own their sums. The tree's one key is `time`. */
static void append_sums(json_t *frames, const Flame *flame, const PageTimeline *timeline)
{
    const CallTree *tree = flame->tree;
    size_t count = json_array_size(frames);
    g_autofree SliceSum **sums = g_new0(SliceSum *, count);
    for (guint i = 0; i < tree->leaves->len; i++) {
        const TreeLeaf *leaf = tree_leaf(tree, i);
        if (leaf->event != flame->event || !(leaf->amount.samples || leaf->amount.period))
            continue;
        SliceSum **own = &sums[frame_of(flame, leaf->call)];
        *own = *own ?: g_new0(SliceSum, timeline->count);
        slice_sum_add(
            &(*own)[page_timeline_slice_named(timeline, tree_text(tree, leaf->values[0]))],
            (SliceSum){(double)leaf->amount.samples, (double)leaf->amount.period});
    }
    for (size_t i = 0; i < count; i++) {
        if (sums[i])
            json_array_append_new(json_array_get(frames, i), html_sums(sums[i], timeline->count));
        g_free(sums[i]);
    }
}

static json_t *flame_as_json(const Flame *flame, size_t most, const PageTimeline *timeline,
                             StringPool *names)
{
    double bar = weigh(flame, most);
    size_t pruned = prune(flame, bar);
    json_t *frames = json_array();
    for (uint32_t id = 0; id < flame->nodes->len; id++)
        if (node_at(flame, id)->is_used)
            append_node(frames, flame, id, names);
    if (timeline && timeline->count > 1)
        append_sums(frames, flame, timeline);
    json_t *json = json_pack("{so sI so}", "frames", frames, "pruned", (json_int_t)pruned, "bar",
                             html_number(bar > 0 ? 100 * bar / node_at(flame, 0)->weight : 0));
    json_object_update(json, flame->heading);
    return json;
}

json_t *html_flames(const Result *result, StringPool *names)
{
    g_autoptr(GPtrArray) flames = g_ptr_array_new_with_free_func(flame_free);
    if (result->call_tree)
        add_events(flames, result->call_tree);
    add_comparisons(flames, result->compared_stacks, result->compared_calls);
    size_t most = MAX(FRAMES_IN_ALL / MAX(flames->len, 1), FEWEST_FRAMES);
    json_t *array = json_array();
    for (guint i = 0; i < flames->len; i++)
        json_array_append_new(array,
                              flame_as_json(flames->pdata[i], most, result->timeline, names));
    return array;
}
