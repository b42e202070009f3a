/*
 * Trees of callers and callees. Samples become distinct paths of functions, and a branch is grown
 * by sorting the paths that pass through it by their next function. Only branches that are shown
 * are ever grown.
 */
#include "analysis/filter.h"
#include "analysis/views.h"

enum { USUAL_ROOTS = 10, USUAL_CALLER_DEPTH = 4, DEEPEST_TREE = 1024 };

static const double USUAL_LEAST_PERCENT = 0.5;

typedef uint32_t FunctionId;

typedef struct {
    StringId name;
    StringId image;
    const char *name_text;
    const char *image_text;
    uint32_t last_path; /* the latest that it was found in, plus one */
} TreeFunction;

typedef struct {
    StackId stack;
    LocationId location;
    uint32_t first; /* in `steps`, where it runs from the sampled function outwards */
    uint32_t depth;
    Amount amount;
} Path;

/* A place in a path. */
typedef struct {
    uint32_t path;
    uint32_t index;
    FunctionId function;
    bool is_self; /* the samples of the path fell in the function that the numbers are about */
} Visit;

typedef struct {
    const TreeFunction *function;
    Visit *visits;
    size_t count;
    Amount total;
    Amount self;
} Branch;

typedef struct {
    Analysis *analysis;
    const Query *query;
    const Event *event;
    double whole;
    size_t deepest;
    Interner functions;
    Interner function_by_name;
    Interner paths;
    GArray *steps; /* FunctionId */
    Table *for_machines;
    Table *for_people; /* or NULL */
} Tree;

typedef struct {
    uint64_t name;
    uint64_t module;
    FunctionId function; /* plus one */
} KnownName;

static FunctionId function_of(Tree *tree, const Frame *frame)
{
    KnownName key = {(uintptr_t)frame->name, frame->module};
    KnownName *known = interner_get(&tree->function_by_name, &key, offsetof(KnownName, function));
    if (!known->function) {
        Analysis *analysis = tree->analysis;
        TreeFunction function = {.name_text = frame->name,
                                 .image_text =
                                     profile_module(analysis->profile, frame->module)->name};
        function.name = string_pool_id(analysis->strings, function.name_text);
        function.image = string_pool_id(analysis->strings, function.image_text);
        FunctionId id =
            interner_add(&tree->functions, &function, offsetof(TreeFunction, name_text));
        *(TreeFunction *)interner_item(&tree->functions, id) = function;
        known->function = id + 1;
    }
    return known->function - 1;
}

/* A function that calls itself is one step, however deep it goes. */
static void trace_path(Tree *tree, Path *path, const SampleKey *sample)
{
    Frames frames =
        callers_of(tree->analysis->callers, sample, SIZE_MAX, tree->query->with_inlined);
    path->first = tree->steps->len;
    g_array_set_size(tree->steps, path->first + frames.depth);
    FunctionId *steps = &g_array_index(tree->steps, FunctionId, path->first);
    for (size_t i = 0; i < frames.depth; i++) {
        steps[path->depth] = function_of(tree, frames.frames[i]);
        path->depth += i == 0 || steps[path->depth] != steps[path->depth - 1];
    }
    g_array_set_size(tree->steps, path->first + path->depth);
}

static void add_path(Tree *tree, const Count *count, GHashTable *first_locations)
{
    /* Samples with one stack in one function have one path, so they are given one location. */
    LocationId location = count->key.location;
    const Symbol *symbol = images_site(tree->analysis->images, location)->symbol;
    if (symbol && !tree->query->with_inlined) {
        void *first = g_hash_table_lookup(first_locations, symbol);
        if (first)
            location = GPOINTER_TO_UINT(first);
        else
            g_hash_table_insert(first_locations, (void *)symbol, GUINT_TO_POINTER(location));
    }
    Path *path =
        interner_get(&tree->paths, &(Path){count->key.stack, location}, offsetof(Path, first));
    if (!path->depth)
        trace_path(tree, path, &count->key);
    amount_add(&path->amount, count->amount);
}

static Visit visit_at(const Tree *tree, uint32_t path, uint32_t index)
{
    uint32_t first = ((const Path *)interner_item(&tree->paths, path))->first;
    return (Visit){path, index, g_array_index(tree->steps, FunctionId, first + index), index == 0};
}

/* Each function of a path once, where it is outermost: that is what counts recursion once. */
static void add_root_visits(Tree *tree, uint32_t path, const bool *is_root, GArray *visits)
{
    uint32_t depth = ((const Path *)interner_item(&tree->paths, path))->depth;
    FunctionId sampled = visit_at(tree, path, 0).function;
    for (uint32_t index = depth; index-- > 0;) {
        Visit visit = visit_at(tree, path, index);
        TreeFunction *function = interner_item(&tree->functions, visit.function);
        if (is_root ? !is_root[visit.function] || function->last_path == path + 1
                    : index + 1 < depth)
            continue;
        function->last_path = path + 1;
        if (is_root)
            visit.is_self = visit.function == sampled;
        g_array_append_val(visits, visit);
    }
}

static int compare_branches(const void *left, const void *right, void *by_self)
{
    const Branch *a = left, *b = right;
    if (by_self && a->self.period != b->self.period)
        return a->self.period > b->self.period ? -1 : 1;
    if (a->total.period != b->total.period)
        return a->total.period > b->total.period ? -1 : 1;
    return g_strcmp0(a->function->name_text, b->function->name_text)
               ?: strcmp(a->function->image_text, b->function->image_text);
}

/* Sorts visits by function into `sorted`, which the branches then point into. */
static GArray *branch_out(const Tree *tree, const GArray *visits, Visit *sorted, bool by_self)
{
    GArray *branches = g_array_new(FALSE, TRUE, sizeof(Branch));
    g_auto(Interner) ids;
    interner_init(&ids, sizeof(uint64_t), sizeof(uint64_t));
    g_autofree uint32_t *branch_ids = g_new(uint32_t, visits->len);
    for (guint i = 0; i < visits->len; i++) {
        const Visit *visit = &g_array_index(visits, Visit, i);
        branch_ids[i] = interner_add(&ids, &(uint64_t){visit->function}, sizeof(uint64_t));
        if (branches->len < ids.count)
            g_array_append_vals(branches,
                                &(Branch){interner_item(&tree->functions, visit->function)}, 1);
        Branch *branch = &g_array_index(branches, Branch, branch_ids[i]);
        Amount amount = ((const Path *)interner_item(&tree->paths, visit->path))->amount;
        amount_add(&branch->total, amount);
        amount_add(&branch->self, visit->is_self ? amount : (Amount){0});
        branch->count++;
    }
    for (guint i = 0; i < branches->len; i++) {
        Branch *branch = &g_array_index(branches, Branch, i);
        branch->visits = sorted;
        sorted += branch->count;
        branch->count = 0;
    }
    for (guint i = 0; i < visits->len; i++) {
        Branch *branch = &g_array_index(branches, Branch, branch_ids[i]);
        branch->visits[branch->count++] = g_array_index(visits, Visit, i);
    }
    g_array_sort_with_data(branches, compare_branches, GINT_TO_POINTER(by_self));
    return branches;
}

static GArray *next_visits(const Tree *tree, const Branch *branch)
{
    GArray *visits = g_array_sized_new(FALSE, FALSE, sizeof(Visit), branch->count);
    bool outwards = tree->query->view == VIEW_CALLERS;
    for (const Visit *from = branch->visits; from < branch->visits + branch->count; from++) {
        uint32_t index = outwards ? from->index + 1 : from->index - 1;
        if (index >= ((const Path *)interner_item(&tree->paths, from->path))->depth)
            continue;
        Visit visit = visit_at(tree, from->path, index);
        if (outwards)
            visit.is_self = from->is_self;
        g_array_append_val(visits, visit);
    }
    return visits;
}

static void add_row(const Tree *tree, Table *table, const Branch *branch, size_t depth)
{
    const TreeFunction *function = branch->function;
    RowStyle *style = table_add_row(table);
    style->depth = (uint16_t)depth;
    table_set_text(table, "event", tree->event->name);
    table_set_whole(table, "depth", depth);
    table_set_text(table, "image", function->image_text);
    table_set_text(table, "symbol",
                   function->name_text
                       ?: table == tree->for_people ? "[unknown]"
                                                    : NULL);
    table_set_real(table, "percent", percent_of((double)branch->total.period, tree->whole));
    table_set_real(table, "self_percent", percent_of((double)branch->self.period, tree->whole));
    if (tree->event->shares_only)
        return;
    table_set_whole(table, "samples", branch->total.samples);
    table_set_whole(table, "period", branch->total.period);
    table_set_whole(table, "self_samples", branch->self.samples);
}

static void grow(const Tree *tree, const GArray *visits, size_t depth)
{
    const Query *query = tree->query;
    g_autofree Visit *sorted = g_new(Visit, visits->len);
    bool lists_functions = depth == 0 && (query->view == VIEW_CALLERS || query->filters.symbols);
    g_autoptr(GArray) branches =
        branch_out(tree, visits, sorted, depth == 0 && query->view == VIEW_CALLERS);
    size_t limit = depth == 0 ? query_row_limit(query, USUAL_ROOTS) : SIZE_MAX;
    double least = query_least_percent(query, USUAL_LEAST_PERCENT) / 100 * tree->whole;
    for (guint i = 0; i < MIN(branches->len, limit); i++) {
        const Branch *branch = &g_array_index(branches, Branch, i);
        bool is_large = (double)branch->total.period >= least;
        if (!is_large && !lists_functions)
            break;
        add_row(tree, tree->for_people ?: tree->for_machines, branch, depth);
        if (is_large && depth < tree->deepest) {
            g_autoptr(GArray) next = next_visits(tree, branch);
            grow(tree, next, depth + 1);
        }
    }
}

/* NULL if the roots are the outermost frames, as they are for all callees. */
static bool *choose_roots(const Tree *tree)
{
    char **patterns = tree->query->filters.symbols;
    if (!patterns && tree->query->view == VIEW_CALLEES)
        return NULL;
    bool *is_root = g_new(bool, tree->functions.count);
    for (FunctionId id = 0; id < tree->functions.count; id++)
        is_root[id] = filter_matches_function(
            patterns, ((TreeFunction *)interner_item(&tree->functions, id))->name_text);
    return is_root;
}

static void grow_event(Tree *tree, const Selection *selection, EventId event)
{
    tree->steps = g_array_new(FALSE, FALSE, sizeof(FunctionId));
    g_autoptr(GHashTable) first_locations = g_hash_table_new(NULL, NULL);
    interner_init(&tree->functions, offsetof(TreeFunction, name_text), sizeof(TreeFunction));
    interner_init(&tree->function_by_name, offsetof(KnownName, function), sizeof(KnownName));
    interner_init(&tree->paths, offsetof(Path, first), sizeof(Path));
    for (guint i = 0; i < selection->counts->len; i++)
        if (((const Count *)selection->counts->pdata[i])->key.event == event)
            add_path(tree, selection->counts->pdata[i], first_locations);

    g_autofree bool *is_root = choose_roots(tree);
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    for (uint32_t path = 0; path < tree->paths.count; path++)
        add_root_visits(tree, path, is_root, visits);
    grow(tree, visits, 0);
    g_array_unref(tree->steps);
    interner_clear(&tree->paths);
    interner_clear(&tree->function_by_name);
    interner_clear(&tree->functions);
}

static Table *add_table(Result *result, const Query *query, Audience audience)
{
    static const Column columns[] = {
        {"event", .audience = FOR_MACHINES},
        {"depth", NULL, COLUMN_ID, FOR_MACHINES},
        {"samples", NULL, COLUMN_COUNT, FOR_MACHINES},
        {"period", NULL, COLUMN_COUNT, FOR_MACHINES},
        {"percent", "total", COLUMN_PERCENT},
        {"self_samples", NULL, COLUMN_COUNT, FOR_MACHINES},
        {"self_percent", "self", COLUMN_PERCENT},
        {"image"},
        {"symbol"},
    };
    Table *table =
        result_add_table(result, query->view == VIEW_CALLERS ? "callers" : "callees", audience);
    table->layout = LAYOUT_TREE;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static size_t deepest_shown(const Query *query)
{
    if (query->depth.is_set)
        return query->depth.rows ? MIN(query->depth.rows, DEEPEST_TREE) : DEEPEST_TREE;
    bool is_brief =
        query->view == VIEW_CALLERS && !query->filters.symbols && (query->wants & WANT_PEOPLE);
    return is_brief ? USUAL_CALLER_DEPTH : DEEPEST_TREE;
}

bool tree_add(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    /* Here --symbol chooses the roots, wherever they are in a stack. */
    Filters filters = query->filters;
    filters.symbols = NULL;
    g_auto(Selection) selection = {0};
    if (!selection_init(&selection, analysis, &filters, error))
        return false;
    Tree tree = {analysis, query, .deepest = deepest_shown(query)};
    if (!(query->wants & WANT_PEOPLE))
        tree.for_machines = add_table(result, query, FOR_MACHINES);
    for (EventId event = 0; event < analysis->profile->events->len; event++) {
        tree.event = profile_event(analysis->profile, event);
        tree.whole = (double)selection.totals[event].period;
        if (tree.whole == 0)
            continue;
        if (!tree.for_machines) {
            tree.for_people = add_table(result, query, FOR_ALL);
            table_set_title(tree.for_people, "%s%s%s",
                            query->view == VIEW_CALLERS ? "Callers" : "Callees",
                            *tree.event->name ? ", by " : "", tree.event->name);
        }
        grow_event(&tree, &selection, event);
    }
    return true;
}
