#include "analysis/call_tree.h"

#include "analysis/selection.h"
#include "base/compare.h"
#include "events/twins.h"

/* The tree's frame for a stack's. Text may give a sampled location a line of its own. */
typedef struct {
    uint64_t frame;
    uint64_t is_innermost;
    uint32_t id;
} KnownFrame;

/* The call in which a function has a stack. */
typedef struct {
    uint64_t symbol;
    uint64_t name;
    ModuleId module;
    StackId stack;
    uint32_t call;
} KnownStack;

/* A leaf while blame still splits its samples. */
typedef struct {
    EventId event;
    uint32_t call;
    StringId values[MOST_KEYS];
    Sum samples;
    Sum period;
} LeafSum;

typedef struct {
    Analysis *analysis;
    const Query *query;
    TreeDetail detail;
    CallTree *tree;
    size_t key_places[MOST_KEYS]; /* of the tree's keys, among the query's */
    Interner frames;
    Interner stacks;
    Interner leaves;
} Builder;

CallTree *call_tree_new_empty(void)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){string_pool_new(), .leaves = g_array_new(FALSE, FALSE, sizeof(TreeLeaf)),
                       .events = g_array_new(FALSE, FALSE, sizeof(TreeEvent))};
    interner_init(&tree->frames, sizeof(TreeFrame), sizeof(TreeFrame));
    interner_init(&tree->calls, sizeof(TreeCall), sizeof(TreeCall));
    return tree;
}

void call_tree_free(CallTree *tree)
{
    if (!tree)
        return;
    g_array_unref(tree->events);
    g_array_unref(tree->leaves);
    interner_clear(&tree->calls);
    interner_clear(&tree->frames);
    string_pool_free(tree->strings);
    g_free(tree);
}

uint32_t call_tree_add(CallTree *tree, uint32_t caller, const TreeFrame *frame)
{
    TreeCall call = {caller, interner_add(&tree->frames, frame, sizeof *frame)};
    return interner_add(&tree->calls, &call, sizeof call);
}

static FrameKind kind_of(const Module *module)
{
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE)
        return FRAME_IN_KERNEL;
    return module->is_program || !*module->name ? FRAME_IN_PROGRAM : FRAME_IN_LIBRARY;
}

/* A function that has another inlined into it is at the line of that call. */
static SourceLine line_of(const Builder *builder, const Portion *portion, Frames stack, size_t at)
{
    const Frame *frame = stack.frames[at];
    if (at == 0)
        return portion_line(builder->analysis, portion);
    if (stack.frames[at - 1]->is_inlined)
        return stack.frames[at - 1]->call;
    return frame->address ? image_line_at(frame->image, frame->address - frame->is_return)
                          : (SourceLine){0};
}

static TreeFrame describe(const Builder *builder, const Portion *portion, Frames stack, size_t at,
                          uint32_t outer)
{
    const CallTree *tree = builder->tree;
    const Frame *frame = stack.frames[at];
    const Module *module = profile_module(builder->analysis->profile, frame->module);
    if (builder->detail == TREE_BY_FUNCTION)
        return (TreeFrame){.name = string_pool_id(tree->strings, frame->name),
                           .image = string_pool_id(tree->strings, module->name)};
    TreeFrame described = {
        .name = string_pool_id(tree->strings, frame_name(frame, builder->analysis->profile)),
        .kind = kind_of(module)};
    if (builder->detail == TREE_BY_NAME)
        return described;
    SourceLine line = line_of(builder, portion, stack, at);
    described.address = frame->address ? frame->address - frame->is_return : 0;
    described.image = string_pool_id(tree->strings, module->name);
    described.path = string_pool_id(tree->strings, module->path ?: module->name);
    described.build_id = string_pool_id(tree->strings, build_id_text(&module->build_id).text);
    described.file = string_pool_id(tree->strings, line.file);
    described.line = line.line;
    described.inlined_depth = frame->is_inlined ? tree_frame(tree, outer)->inlined_depth + 1 : 0;
    described.inlined_into = frame->is_inlined ? outer : 0;
    return described;
}

static uint32_t add_stack(Builder *builder, const Portion *portion)
{
    CallTree *tree = builder->tree;
    Frames stack =
        portion_stack(builder->analysis, portion, SIZE_MAX, builder->query->with_inlined);
    uint32_t call = TREE_NONE, frame = TREE_NONE;
    for (size_t at = stack.depth; at-- > 0;) {
        uint32_t known = builder->frames.count;
        KnownFrame *entry =
            interner_get(&builder->frames, &(KnownFrame){(uintptr_t)stack.frames[at], at == 0},
                         offsetof(KnownFrame, id));
        if (builder->frames.count > known) {
            TreeFrame described = describe(builder, portion, stack, at, frame);
            entry->id = interner_add(&tree->frames, &described, sizeof described);
        }
        frame = entry->id;
        call = interner_add(&tree->calls, &(TreeCall){call, frame}, sizeof(TreeCall));
    }
    return call;
}

/* Unless its address matters, a sample has the call of any other with its function and stack. */
static uint32_t call_of(Builder *builder, const Portion *portion)
{
    const Site *site = portion_site(builder->analysis, portion);
    if (builder->detail == TREE_BY_ADDRESS || builder->query->with_inlined || portion->suspect ||
        site->is_return)
        return add_stack(builder, portion);
    KnownStack key = {(uintptr_t)site->symbol, (uintptr_t)site->name, image_module(site->image),
                      portion->count->key.stack};
    uint32_t known = builder->stacks.count;
    KnownStack *entry = interner_get(&builder->stacks, &key, offsetof(KnownStack, call));
    if (builder->stacks.count > known)
        entry->call = add_stack(builder, portion);
    return entry->call;
}

static void add_portion(void *data, const Portion *portion, const char *const *values)
{
    Builder *builder = data;
    LeafSum key = {portion->count->key.event, call_of(builder, portion)};
    for (size_t i = 0; i < builder->tree->key_count; i++)
        key.values[i] = string_pool_id(builder->tree->strings, values[builder->key_places[i]]);
    LeafSum *leaf = interner_get(&builder->leaves, &key, offsetof(LeafSum, samples));
    sum_add_share(&leaf->samples, portion->count->amount.samples, portion_share(portion));
    sum_add_share(&leaf->period, portion->count->amount.period, portion_share(portion));
}

static void choose_keys(Builder *builder, const Keys *keys)
{
    CallTree *tree = builder->tree;
    for (size_t i = 0; i < keys->count; i++) {
        const Key *key = keys->keys[i];
        if (key == &key_stack || key == &key_symbol || key == &key_caller)
            continue;
        builder->key_places[tree->key_count] = i;
        tree->keys[tree->key_count++] = key;
    }
}

static void add_events(CallTree *tree, const Profile *profile, const Amount *totals)
{
    g_autofree double *usual_periods = g_new(double, profile->events->len);
    for (EventId id = 0; id < profile->events->len; id++) {
        TreeEvent event = {*profile_event(profile, id), totals[id]};
        event.event.name = string_pool_keep(tree->strings, event.event.name);
        event.event.description = NULL;
        g_array_append_val(tree->events, event);
        usual_periods[id] = NAN;
    }
    for (uint32_t i = 0; i < profile->counts.count; i++) {
        const Count *count = profile_count(profile, i);
        double *usual = &usual_periods[count->key.event];
        double period = (double)count->amount.period / (double)count->amount.samples;
        g_array_index(tree->events, TreeEvent, count->key.event).has_uneven_periods |=
            islessgreater(period, *usual);
        *usual = isnan(period) ? *usual : period;
    }
}

static int compare_leaves(const void *left, const void *right, void *tree)
{
    const LeafSum *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    uint32_t here = tree_call(tree, a->call)->frame, there = tree_call(tree, b->call)->frame;
    return here != there ? (here < there ? -1 : 1) : memcmp(a->values, b->values, sizeof a->values);
}

/* Rounds a sum, and hands what that gained or lost on to the next. */
static uint64_t round_with_carry(Sum sum, double *carry)
{
    double rounded = fmin(fmax(round(sum.split + *carry), 0), 0x1p63);
    *carry += sum.split - rounded;
    return sum.whole + (uint64_t)rounded;
}

/* Sorted, so that the carry keeps the total of each frame within one, and that of all exact. */
static void add_leaves(CallTree *tree, const Interner *leaves)
{
    g_autoptr(GArray) sums = interner_list(leaves, g_array_new(FALSE, FALSE, sizeof(LeafSum)));
    g_array_sort_with_data(sums, compare_leaves, tree);
    double samples_carry = 0, period_carry = 0;
    for (guint i = 0; i < sums->len; i++) {
        const LeafSum *sum = &g_array_index(sums, LeafSum, i);
        TreeLeaf leaf = {sum->event, sum->call,
                         .amount = {round_with_carry(sum->samples, &samples_carry),
                                    round_with_carry(sum->period, &period_carry)}};
        memcpy(leaf.values, sum->values, sizeof leaf.values);
        g_array_append_val(tree->leaves, leaf);
        g_array_index(tree->events, TreeEvent, sum->event).has_leaves = true;
    }
}

CallTree *call_tree_new(Analysis *analysis, const Query *query, TreeDetail detail, GError **error)
{
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, query, error))
        return NULL;
    CallTree *tree = call_tree_new_empty();
    tree->is_blamed = selection.is_blamed |= detail == TREE_BY_ADDRESS && !query->raw;
    tree->duration = analysis->profile->origin.duration;
    add_events(tree, analysis->profile, selection.totals);

    Builder builder = {analysis, query, detail, tree};
    choose_keys(&builder, &selection.keys);
    interner_init(&builder.frames, offsetof(KnownFrame, id), sizeof(KnownFrame));
    interner_init(&builder.stacks, offsetof(KnownStack, call), sizeof(KnownStack));
    interner_init(&builder.leaves, offsetof(LeafSum, samples), sizeof(LeafSum));
    selection_visit(&selection, add_portion, &builder);
    add_leaves(tree, &builder.leaves);
    interner_clear(&builder.leaves);
    interner_clear(&builder.stacks);
    interner_clear(&builder.frames);
    return tree;
}

static int compare_events(const void *left, const void *right)
{
    return COMPARE(((const TreeLeaf *)left)->event, ((const TreeLeaf *)right)->event);
}

void call_tree_join_twins(CallTree *tree, const Profile *profile)
{
    g_autofree Amount *totals = g_new(Amount, tree->events->len);
    for (EventId id = 0; id < tree->events->len; id++)
        totals[id] = tree_event(tree, id)->total;
    g_auto(Twins) twins = twins_find(profile, totals);
    for (EventId id = 0; id < tree->events->len; id++) {
        TreeEvent *event = &g_array_index(tree->events, TreeEvent, id);
        event->total = twins.leaders[id] == id ? twins.totals[id] : (Amount){0};
        event->has_leaves = false;
        if (event->total.period > totals[id].period) {
            g_autofree char *name = twins_name(&event->event);
            event->event.name = string_pool_keep(tree->strings, name);
        }
    }
    for (guint i = 0; i < tree->leaves->len; i++) {
        TreeLeaf *leaf = &g_array_index(tree->leaves, TreeLeaf, i);
        leaf->event = twins.leaders[leaf->event];
        g_array_index(tree->events, TreeEvent, leaf->event).has_leaves = true;
    }
    g_array_sort(tree->leaves, compare_events);
}
