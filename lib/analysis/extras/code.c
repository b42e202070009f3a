/* The source and instructions of the hottest functions, and the links from samples to blame. */
#include "analysis/annotate.h"
#include "analysis/extras/extras.h"
#include "analysis/fields/suspect_field.h"
#include "base/text.h"

enum {
    USUAL_FUNCTIONS = 200, /* over all events */
    LONG_FUNCTION = 400,   /* instructions; of a longer one, only those near samples are kept */
    CONTEXT = 6,
};

/* A link that carries less of its function than this is not worth an arrow. */
static const double LINKED_PERCENT = 0.1;

typedef struct {
    Analysis *analysis;
    const Query *query;
    Table *functions;
    Table *code;
    Table *links;
    Table *stories;
} Lister;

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

static const Column story_columns[] = {
    {"function", .type = COLUMN_ID},
    {"percent", .type = COLUMN_PERCENT},
    {"label"},
    {"text"},
};

static bool is_kept(const Lister *lister, const FunctionCost *cost, uint32_t index)
{
    uint32_t count = cost->function->count;
    if (lister->query->full || count <= LONG_FUNCTION)
        return true;
    for (uint32_t near = index - MIN(index, CONTEXT); near < MIN(index + CONTEXT + 1, count);
         near++)
        if (cost->costs[near].raw.period || cost->costs[near].suspect)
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

static void add_instruction(const Lister *lister, const FunctionCost *function, uint32_t index)
{
    const Instruction *instruction = &function->function->instructions[index];
    const InstructionCost *cost = &function->costs[index];
    Image *image = function->image;
    Table *table = lister->code;
    g_autofree char *text = annotate_instruction(lister->query, function, instruction);
    table_add_row(table);
    table_set_whole(table, "function", table_row_count(lister->functions) - 1);
    table_set_whole(table, "address", instruction->address);
    table_set_text(table, "instruction", text);
    table_set_text(table, "line",
                   line_label(lister->analysis, image, image_line_at(image, instruction->address)));
    g_autofree char *source =
        trimmed_source(query_source(lister->query, image, instruction->address));
    table_set_text(table, "source", source);
    if (cost->raw.period)
        table_set_real(table, "percent", raw_percent(function, (double)cost->raw.period));
    if (!cost->suspect)
        return;
    table_set_real(table, "blamed_percent",
                   blamed_percent(function, sum_value(cost->blamed_period)));
    table_set_text(table, "doubt", cost->suspect->doubt);
    if (cost->suspect->kind == KIND_OTHER)
        return;
    table_set_text(table, "kind", suspect_kind_label(lister->analysis, cost->suspect));
    table_set_text(table, "field",
                   field_label(image_field_at(image, function->symbol, instruction)));
}

static void add_instructions(const Lister *lister, const FunctionCost *cost)
{
    uint32_t omitted = 0;
    for (uint32_t index = 0; index < cost->function->count; index++) {
        if (!is_kept(lister, cost, index)) {
            omitted++;
            continue;
        }
        add_instruction(lister, cost, index);
        if (omitted || (index > 0 && cost->function->instructions[index].after_gap))
            table_set_whole(lister->code, "omitted", omitted);
        omitted = 0;
    }
    table_set_whole(lister->functions, "omitted", omitted);
}

static void add_links(const Lister *lister, const FunctionCost *cost)
{
    Table *table = lister->links;
    for (guint i = 0; i < cost->links->len; i++) {
        const Link *link = &g_array_index(cost->links, Link, i);
        if (!(raw_percent(cost, link->period) >= LINKED_PERCENT))
            continue;
        table_add_row(table);
        table_set_whole(table, "function", table_row_count(lister->functions) - 1);
        table_set_whole(table, "sampled", link->sampled->address);
        table_set_whole(table, "blamed", link->blamed->address);
        if (link->blamed_symbol != cost->symbol)
            table_set_text(table, "symbol", link->blamed_symbol->name);
        table_set_real(table, "percent", raw_percent(cost, link->period));
    }
}

/* What annotate tells people of the function's stalls. */
static void add_stories(const Lister *lister, const FunctionCost *cost)
{
    g_autoptr(Table) told = table_new("stalls", FOR_PEOPLE);
    annotate_add_stalls(told, lister->analysis, lister->query, cost);
    Table *table = lister->stories;
    for (size_t row = 0; row < table_row_count(told); row++) {
        if (table_style(told, row)->remark)
            continue;
        const Cell *percent = table_cell(told, row, table_find_column(told, "blamed_percent"));
        table_add_row(table);
        table_set_whole(table, "function", table_row_count(lister->functions) - 1);
        table_set_real(table, "percent", percent->has_number ? percent->real : NAN);
        table_set_text(table, "label",
                       table_cell(told, row, table_find_column(told, "kind"))->text);
        table_set_text(table, "text", table_cell(told, row, table_find_column(told, "text"))->text);
    }
}

static void add_function(const Lister *lister, const FunctionCost *cost, Amount total)
{
    const Profile *profile = lister->analysis->profile;
    const Event *event = profile_event(profile, cost->event);
    Table *table = lister->functions;
    table_add_row(table);
    table_set_text(table, "event", event->name);
    table_set_text(table, "symbol", cost->name);
    table_set_text(table, "image", profile_module(profile, cost->module)->name);
    table_set_whole(table, "address", cost->symbol->address);
    table_set_real(table, "percent",
                   percent_of((double)(cost->raw.period + cost->unplaced), (double)total.period));
    if (!event->shares_only)
        table_set_whole(table, "samples", cost->raw.samples);
    add_instructions(lister, cost);
    add_links(lister, cost);
    add_stories(lister, cost);
}

static size_t functions_per_event(const Query *query, const Costs *costs, size_t event_count)
{
    if (query->view == VIEW_ANNOTATE && (query->functions || query->limit.is_set))
        return query_row_limit(query, SIZE_MAX);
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

bool extras_add_code(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    if (!costs)
        return false;
    Lister lister = {analysis, query};
    lister.functions =
        start_table(result, "functions", function_columns, G_N_ELEMENTS(function_columns));
    lister.code = start_table(result, "code", code_columns, G_N_ELEMENTS(code_columns));
    lister.links = start_table(result, "links", link_columns, G_N_ELEMENTS(link_columns));
    lister.stories = start_table(result, "stories", story_columns, G_N_ELEMENTS(story_columns));
    size_t limit = functions_per_event(query, costs, analysis->profile->events->len);
    g_autofree size_t *listed = g_new0(size_t, analysis->profile->events->len);
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (listed[cost->event]++ < limit)
            add_function(&lister, cost, costs->totals[cost->event]);
    }
    if (table_row_count(lister.functions) < costs->functions->len)
        table_add_note(lister.functions,
                       "This file has the code of the hottest %s of %s functions; "
                       "hotlock-annotate shows any other.",
                       text_grouped(table_row_count(lister.functions)).text,
                       text_grouped(costs->functions->len).text);
    return true;
}
