/* Trees of callers and callees. */
#include "analysis/branches.h"
#include "view/views.h"

enum { USUAL_ROOTS = 10, USUAL_CALLER_DEPTH = 4, DEEPEST_TREE = 1024 };

static const double USUAL_LEAST_PERCENT = 0.5;

/* One event's tree. */
typedef struct {
    const View *view;
    const CallTree *calls;
    const TreeEvent *event;
    const Paths *paths;
    Table *table;
} Tree;

static void add_row(const Tree *tree, const Branch *branch, size_t depth)
{
    Table *table = tree->table;
    const char *name = tree_text(tree->calls, branch->function->name);
    const char *unknown = view_is_for_people(tree->view) ? "[unknown]" : NULL;
    double whole = (double)tree->event->total.period;
    table_add_row(table)->depth = (uint16_t)depth;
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
    bool is_brief =
        view->kind == VIEW_CALLERS && !view->query.filters.symbols && view_is_for_people(view);
    return is_brief ? USUAL_CALLER_DEPTH : DEEPEST_TREE;
}

static void add_branches(const Tree *tree, const GArray *branches, size_t depth)
{
    const View *view = tree->view;
    bool lists_functions =
        depth == 0 && (view->kind == VIEW_CALLERS || view->query.filters.symbols);
    size_t limit = depth == 0 ? view_row_limit(view, USUAL_ROOTS) : SIZE_MAX;
    double least =
        view_least_percent(view, USUAL_LEAST_PERCENT) / 100 * (double)tree->event->total.period;
    for (guint i = 0; i < MIN(branches->len, limit); i++) {
        const Branch *branch = &g_array_index(branches, Branch, i);
        bool is_large = (double)branch->total.period >= least;
        if (!is_large && !lists_functions)
            break;
        add_row(tree, branch, depth);
        if (is_large && depth < deepest_shown(view)) {
            g_autoptr(GArray) next = branches_from(tree->paths, branch);
            add_branches(tree, next, depth + 1);
        }
    }
}

static Table *add_table(Result *result, const View *view, Audience audience)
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
        result_add_table(result, view->kind == VIEW_CALLERS ? "callers" : "callees", audience);
    table->layout = LAYOUT_TREE;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

bool tree_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    /* Here --symbol chooses the roots, wherever they are in a stack. */
    Query query = view->query;
    char **roots = g_steal_pointer(&query.filters.symbols);
    g_autoptr(CallTree) calls = call_tree_new(analysis, &query, TREE_BY_FUNCTION, error);
    if (!calls)
        return false;
    bool to_callers = view->kind == VIEW_CALLERS;
    Table *table = view_is_for_people(view) ? NULL : add_table(result, view, FOR_MACHINES);
    for (EventId id = 0; id < calls->events->len; id++) {
        const TreeEvent *event = tree_event(calls, id);
        if (event->total.period == 0)
            continue;
        if (view_is_for_people(view)) {
            table = add_table(result, view, FOR_ALL);
            table_set_title(table, "%s%s%s", to_callers ? "Callers" : "Callees",
                            *event->event.name ? ", by " : "", event->event.name);
        }
        g_autoptr(Paths) paths = paths_new(calls, id, to_callers ? TO_CALLERS : TO_CALLEES);
        g_autoptr(GArray) branches = branches_at_root(paths, roots);
        add_branches(&(Tree){view, calls, event, paths, table}, branches, 0);
    }
    return true;
}
