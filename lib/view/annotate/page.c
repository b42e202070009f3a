/*
 * The code of the hottest functions, as tables for the HTML page to draw. A cell that refers to a
 * function or a stall holds the index of its row.
 */
#include "base/text.h"
#include "view/annotate/annotate.h"
#include "view/phrases.h"

enum {
    USUAL_FUNCTIONS = 200, /* over all events */
    LONG_FUNCTION = 400,   /* instructions; of a longer one, only those near samples are kept */
    CONTEXT = 6,
};

/* A link that carries less of its function than this is not worth an arrow. */
static const double LINKED_PERCENT = 0.1;

typedef struct {
    Table *functions;
    Table *code;
    Table *links;
    Table *stalls;
    Table *facts;
} Tables;

static const Column function_columns[] = {
    {"event"},
    {"symbol"},
    {"image"},
    {"address", .type = COLUMN_ADDRESS},
    {"percent", .type = COLUMN_PERCENT},
    {"samples", .type = COLUMN_COUNT},
    {"omitted", .type = COLUMN_COUNT}, /* instructions after its last row */
};

static const Column code_columns[] = {
    {"function", .type = COLUMN_ID},
    {"address", .type = COLUMN_ADDRESS},
    {"instruction"},
    {"line"},
    {"source"},
    {"percent", .type = COLUMN_PERCENT},
    {"blamed_percent", .type = COLUMN_PERCENT},
    {"kind"},
    {"doubt"},
    {"field"},
    {"omitted", .type = COLUMN_COUNT}, /* instructions before it; zero for a gap in a listing */
};

static const Column link_columns[] = {
    {"function", .type = COLUMN_ID},
    {"sampled", .type = COLUMN_ADDRESS},
    {"blamed", .type = COLUMN_ADDRESS},
    {"symbol"}, /* of the blamed instruction, if it is in another function */
    {"percent", .type = COLUMN_PERCENT},
};

static const Column stall_columns[] = {
    {"function", .type = COLUMN_ID},
    {"index", .type = COLUMN_ID},
    {"percent", .type = COLUMN_PERCENT},
    {"kind"},
    {"subject"},
    {"address", .type = COLUMN_ADDRESS},
};

static const Column fact_columns[] = {{"stall", .type = COLUMN_ID}, {"label"}, {"text"}};

static bool is_near_samples(const Annotation *annotation, uint32_t index)
{
    uint32_t end = MIN(index + CONTEXT + 1, annotation->count);
    for (uint32_t near = index - MIN(index, CONTEXT); near < end; near++)
        if (annotation->code[near].cost->raw.period || annotation->code[near].cost->suspect)
            return true;
    return false;
}

/* Without its indentation, which says little of a line taken alone. A listing may give several. */
static char *trimmed_source(const char *source)
{
    g_auto(GStrv) lines = g_strsplit(source ?: "", "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(g_strdelimit(*line, "\t", ' '));
    return g_strstrip(g_strjoinv("\n", lines));
}

/* Starts a row that belongs to the last of `owners`. */
static void add_row(Table *table, const Table *owners)
{
    table_add_row(table);
    table_set_whole(table, table_column(table, 0)->name, table_row_count(owners) - 1);
}

static void fill_instruction(Table *table, const Annotation *annotation, const Annotated *at)
{
    const Suspect *suspect = at->cost->suspect;
    g_autofree char *source = trimmed_source(annotation_source(annotation, at));
    table_set_whole(table, "address", at->instruction->address);
    table_set_text(table, "instruction", at->brief_text);
    table_set_text(table, "line", annotation_line_label(annotation, at->line));
    table_set_text(table, "source", source);
    if (at->cost->raw.period)
        table_set_real(table, "percent", at->raw_percent);
    if (suspect) {
        table_set_real(table, "blamed_percent", at->blamed_percent);
        table_set_text(table, "doubt", analysis_judge(annotation->analysis, suspect).doubt);
    }
    if (annotated_is_stall(at)) {
        table_set_text(table, "kind", suspect_label(annotation->analysis, suspect));
        table_set_text(table, "field", field_label(at->field));
    }
}

static void add_instructions(const Tables *tables, const Annotation *annotation, bool full)
{
    uint32_t omitted = 0;
    for (uint32_t index = 0; index < annotation->count; index++) {
        if (!full && annotation->count > LONG_FUNCTION && !is_near_samples(annotation, index)) {
            omitted++;
            continue;
        }
        add_row(tables->code, tables->functions);
        fill_instruction(tables->code, annotation, &annotation->code[index]);
        if (omitted || (index > 0 && annotation->code[index].instruction->after_gap))
            table_set_whole(tables->code, "omitted", omitted);
        omitted = 0;
    }
    table_set_whole(tables->functions, "omitted", omitted);
}

static void add_links(const Tables *tables, const FunctionCost *cost)
{
    Table *table = tables->links;
    for (guint i = 0; i < cost->links->len; i++) {
        const Link *link = &g_array_index(cost->links, Link, i);
        if (!(raw_percent(cost, link->period) >= LINKED_PERCENT))
            break;
        add_row(table, tables->functions);
        table_set_whole(table, "sampled", link->sampled->address);
        table_set_whole(table, "blamed", link->blamed->address);
        if (link->blamed_symbol != cost->symbol)
            table_set_text(table, "symbol", link->blamed_symbol->name);
        table_set_real(table, "percent", raw_percent(cost, link->period));
    }
}

static void add_stall(const Tables *tables, const Annotation *annotation, const Stall *stall)
{
    const Annotated *at = stall->at;
    add_row(tables->stalls, tables->functions);
    table_set_whole(tables->stalls, "index", table_row_count(tables->stalls) - 1);
    table_set_real(tables->stalls, "percent", at->blamed_percent);
    table_set_text(tables->stalls, "kind", suspect_label(annotation->analysis, at->cost->suspect));
    table_set_text(tables->stalls, "subject", stall_subject(stall));
    table_set_whole(tables->stalls, "address", at->instruction->address);
    g_autoptr(GArray) facts = stall_facts(annotation, stall);
    for (guint i = 0; i < facts->len; i++) {
        g_autofree char *text = g_strjoinv(" ", g_array_index(facts, StallFact, i).pieces);
        add_row(tables->facts, tables->stalls);
        table_set_text(tables->facts, "label", g_array_index(facts, StallFact, i).label);
        table_set_text(tables->facts, "text", text);
    }
}

static void add_function(const Tables *tables, const Annotation *annotation, bool full)
{
    const FunctionCost *cost = annotation->cost;
    Table *table = tables->functions;
    table_add_row(table);
    table_set_text(table, "event", annotation->event->name);
    table_set_text(table, "symbol", cost->name);
    table_set_text(table, "image", annotation->image);
    table_set_whole(table, "address", cost->symbol->address);
    table_set_real(table, "percent", annotation->percent);
    if (!annotation->event->shares_only)
        table_set_whole(table, "samples", cost->raw.samples);
    add_instructions(tables, annotation, full);
    add_links(tables, cost);
    g_autoptr(GArray) stalls = stalls_notable(annotation);
    for (guint i = 0; i < stalls->len; i++)
        add_stall(tables, annotation, &g_array_index(stalls, Stall, i));
}

static size_t functions_per_event(const View *view, const Costs *costs, size_t event_count)
{
    if (view->kind == VIEW_ANNOTATE && (view->query.functions || view->limit.is_set))
        return view_row_limit(view, SIZE_MAX);
    size_t sampled = 0;
    for (EventId event = 0; event < event_count; event++)
        sampled += costs->totals[event].period > 0;
    return MAX(USUAL_FUNCTIONS / MAX(sampled, 1), 1);
}

static Table *start_table(Result *result, const char *name, const Column *columns, size_t count)
{
    Table *table = result_add_table(result, name, FOR_MACHINES);
    table_add_columns(table, columns, count);
    return table;
}

bool page_add_code(Result *result, Analysis *analysis, const View *view, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, &view->query, error);
    if (!costs)
        return false;
    Tables tables;
    tables.functions =
        start_table(result, "functions", function_columns, G_N_ELEMENTS(function_columns));
    tables.code = start_table(result, "code", code_columns, G_N_ELEMENTS(code_columns));
    tables.links = start_table(result, "links", link_columns, G_N_ELEMENTS(link_columns));
    tables.stalls = start_table(result, "cards", stall_columns, G_N_ELEMENTS(stall_columns));
    tables.facts = start_table(result, "facts", fact_columns, G_N_ELEMENTS(fact_columns));
    size_t limit = functions_per_event(view, costs, analysis->profile->events->len);
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (cost->rank >= limit)
            continue;
        g_autoptr(Annotation) annotation = annotation_new(analysis, &view->query, costs, cost);
        add_function(&tables, annotation, view->full);
    }
    if (table_row_count(tables.functions) < costs->functions->len)
        table_add_note(tables.functions,
                       "This file has the code of the hottest %s of %s functions; "
                       "hotlock-annotate shows any other.",
                       text_grouped(table_row_count(tables.functions)).text,
                       text_grouped(costs->functions->len).text);
    return true;
}
