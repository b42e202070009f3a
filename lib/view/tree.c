/* Trees of callers and callees, and the flat table of functions with their callees included. */
#include "analysis/branches.h"
#include "analysis/filter.h"
#include "analysis/functions.h"
#include "analysis/near.h"
#include "base/error.h"
#include "base/text.h"
#include "view/details.h"
#include "view/views.h"

enum { USUAL_ROOTS = 10, USUAL_FUNCTIONS = 30, USUAL_CALLER_DEPTH = 4, DEEPEST_TREE = 1024 };

static const double USUAL_LEAST_PERCENT = 0.5;

/* One event's tree. */
typedef struct {
    const View *view;
    const CallTree *calls;
    const TreeEvent *event;
    const Paths *paths;
    Table *table;
} Tree;

/* The patterns for the functions to start from, wherever they are in a stack; or NULL. */
static char **roots_of(const View *view)
{
    return view->roots ?: view->query.functions ?: view->query.filters.symbols;
}

static void set_topic(Topic *topic, const Tree *tree, const char *name, size_t depth)
{
    details_set_function(topic, name);
    topic_set_fact(topic, "depth", text_decimal((double)depth, 0).text);
    topic_set_fact(topic, "event", tree->event->event.name);
}

static void add_row(const Tree *tree, const Branch *branch, size_t depth)
{
    Table *table = tree->table;
    const char *name = tree_text(tree->calls, branch->function->name);
    const char *unknown = view_is_for_people(tree->view) ? "[unknown]" : NULL;
    double whole = (double)tree->event->total.period;
    table_add_row(table)->depth = (uint16_t)depth;
    if (view_is_for_people(tree->view))
        set_topic(table_topic(table), tree, name, depth);
    table_set_text(table, "event", tree->event->event.name);
    table_set_whole(table, "depth", depth);
    table_set_text(table, "image", tree_text(tree->calls, branch->function->image));
    table_set_text(table, "symbol", *name ? name : unknown);
    table_set_real(table, "percent", percent_of((double)branch->total.period, whole));
    table_set_real(table, "self_percent", percent_of((double)branch->self.period, whole));
    if (tree->event->event.shares_only)
        return;
    table_set_whole(table, "samples", branch->total.samples);
    table_set_whole(table, "period", branch->total.period);
    table_set_whole(table, "self_samples", branch->self.samples);
}

static size_t deepest_shown(const View *view)
{
    if (view->depth.is_set)
        return view->depth.rows ? MIN(view->depth.rows, DEEPEST_TREE) : DEEPEST_TREE;
    bool is_brief = view->kind == VIEW_CALLERS && !roots_of(view) && view_is_for_people(view);
    return is_brief ? USUAL_CALLER_DEPTH : DEEPEST_TREE;
}

static void add_branches(const Tree *tree, const GArray *branches, size_t depth)
{
    const View *view = tree->view;
    bool lists_functions = depth == 0 && (view->kind == VIEW_CALLERS || roots_of(view));
    size_t limit = depth == 0 ? view_row_limit(view, USUAL_ROOTS) : SIZE_MAX;
    double least =
        view_least_percent(view, USUAL_LEAST_PERCENT) / 100 * (double)tree->event->total.period;
    for (guint i = 0; i < MIN(branches->len, limit); i++) {
        const Branch *branch = &g_array_index(branches, Branch, i);
        bool is_large = (double)branch->total.period >= least;
        if (!is_large && !lists_functions)
            break;
        if (depth == 0 &&
            !query_wants_function(&view->query, tree_text(tree->calls, branch->function->name)))
            continue;
        add_row(tree, branch, depth);
        if (is_large && depth < deepest_shown(view)) {
            g_autoptr(GArray) next = branches_from(tree->paths, branch);
            add_branches(tree, next, depth + 1);
        }
    }
}

/* A tree has only the name of an image, and --image also takes its path. */
static bool is_in_image(const Profile *profile, char **patterns, const char *name)
{
    for (ModuleId id = 0; patterns && id < profile->modules->len; id++) {
        const Module *module = profile_module(profile, id);
        if (g_str_equal(module->name, name) && filter_matches(patterns, module->path))
            return true;
    }
    return filter_matches(patterns, name);
}

static void add_functions(const Tree *tree, const GArray *functions, const Profile *profile)
{
    const View *view = tree->view;
    double least = view_least_percent(view, 0) / 100 * (double)tree->event->total.period;
    size_t limit = view_row_limit(view, USUAL_FUNCTIONS), count = 0;
    for (guint i = 0; i < functions->len; i++) {
        const Branch *branch = &g_array_index(functions, Branch, i);
        const char *image = tree_text(tree->calls, branch->function->image);
        if ((double)branch->total.period < least ||
            !is_in_image(profile, view->query.filters.images, image))
            continue;
        if (count++ < limit)
            add_row(tree, branch, 0);
    }
    if (count > limit)
        table_add_note(tree->table, "%s more row%s; --limit 0 shows all.",
                       text_grouped(count - limit).text, text_plural(count - limit));
}

static const struct {
    const char *name;
    const char *title;
    Layout layout;
} kinds[] = {
    [VIEW_CALLERS] = {"callers", "Callers", LAYOUT_TREE},
    [VIEW_CALLEES] = {"callees", "Callees", LAYOUT_TREE},
    [VIEW_CHILDREN] = {"children", "Functions with their callees", LAYOUT_COLUMNS},
};

static Table *add_table(Result *result, const View *view, Audience audience)
{
    Audience counts = view->with_samples ? FOR_ALL : FOR_MACHINES;
    const Column columns[] = {
        {"event", .audience = FOR_MACHINES},
        {"depth", NULL, COLUMN_ID, FOR_MACHINES},
        {"samples", NULL, COLUMN_COUNT, counts},
        {"period", NULL, COLUMN_COUNT, FOR_MACHINES},
        {"percent", "total", COLUMN_PERCENT},
        {"self_samples", "samples", COLUMN_COUNT, counts},
        {"self_percent", "self", COLUMN_PERCENT},
        {"image"},
        {"symbol"},
    };
    Table *table = result_add_table(result, kinds[view->kind].name, audience);
    table->layout = kinds[view->kind].layout;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static bool check_root(const Analysis *analysis, const CallTree *calls, char *root, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t id = 0; id < calls->frames.count; id++) {
        const char *name = tree_text(calls, tree_frame(calls, id)->name);
        if (*name && filter_matches_function((char *[]){root, NULL}, name))
            return true;
        g_ptr_array_add(names, (char *)name);
    }
    g_autofree char *near = near_names(root, names);
    return failure(error, "%s: no function named '%s' was found on a stack; %s%s",
                   analysis->profile->origin.name, root,
                   *near ? "near matches: " : "--children lists those that were", near);
}

static CallTree *find_calls(Analysis *analysis, const View *view, GError **error)
{
    /* Filters that choose rows here must not drop the samples that fell in their callees. */
    Query query = view->query;
    query.filters.symbols = NULL;
    if (view->kind == VIEW_CHILDREN)
        query.filters.images = NULL;
    g_autoptr(CallTree) calls = call_tree_new(analysis, &query, TREE_BY_FUNCTION, error);
    if (!calls)
        return NULL;
    for (char **root = view->roots ?: view->query.functions; root && *root; root++)
        if (!check_root(analysis, calls, *root, error))
            return NULL;
    if (view_is_for_people(view))
        call_tree_join_twins(calls, analysis->profile);
    return g_steal_pointer(&calls);
}

bool tree_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    if (view->roots && view->query.filters.symbols)
        return misuse(error, "name the functions to start from once, with or without --symbol");
    g_autoptr(CallTree) calls = find_calls(analysis, view, error);
    if (!calls)
        return false;
    bool to_callers = view->kind == VIEW_CALLERS;
    Table *table = view_is_for_people(view) ? NULL : add_table(result, view, FOR_MACHINES);
    for (EventId id = 0; id < calls->events->len; id++) {
        const TreeEvent *event = tree_event(calls, id);
        if (event->total.period == 0)
            continue;
        g_autoptr(Paths) paths = paths_new(calls, id, to_callers ? TO_CALLERS : TO_CALLEES);
        g_autoptr(GArray) branches = view->kind == VIEW_CHILDREN
                                         ? branches_by_total(paths, roots_of(view))
                                         : branches_at_root(paths, roots_of(view));
        if (branches->len == 0)
            continue;
        if (view_is_for_people(view)) {
            table = add_table(result, view, FOR_ALL);
            table_set_title(table, "%s%s%s", kinds[view->kind].title,
                            *event->event.name ? ", by " : "", event->event.name);
        }
        Tree tree = {view, calls, event, paths, table};
        if (view->kind == VIEW_CHILDREN)
            add_functions(&tree, branches, analysis->profile);
        else
            add_branches(&tree, branches, 0);
    }
    return true;
}
