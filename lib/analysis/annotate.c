#include "analysis/annotate.h"

#include "analysis/fields/suspect_field.h"
#include "analysis/views.h"
#include "base/error.h"
#include "base/text.h"

enum { USUAL_FUNCTIONS = 3 };

static const Column columns[] = {
    {"event"},
    {"symbol"},
    {"address", .type = COLUMN_ADDRESS},
    {"instruction"},
    {"file"},
    {"line", .type = COLUMN_ID},
    {"samples", .type = COLUMN_COUNT},
    {"percent", .type = COLUMN_PERCENT},
    {"blamed", .type = COLUMN_REAL},
    {"blamed_percent", .type = COLUMN_PERCENT},
    {"kind"},
    {"confidence"},
    {"field"},
    {"image"},
    {"doubt"},
};

static void start_row(Table *table, const Event *event, const Module *module, const char *symbol,
                      uint64_t address, SourceLine line)
{
    table_add_row(table);
    table_set_text(table, "event", event->name);
    table_set_text(table, "image", module->name);
    table_set_text(table, "symbol", symbol);
    table_set_whole(table, "address", address);
    table_set_text(table, "file", line.file);
    if (line.line)
        table_set_whole(table, "line", line.line);
}

static void add_instruction(Table *table, Analysis *analysis, const Query *query,
                            const FunctionCost *function, uint32_t index)
{
    const Instruction *instruction = &function->function->instructions[index];
    const InstructionCost *cost = &function->costs[index];
    const Event *event = profile_event(analysis->profile, function->event);
    start_row(table, event, profile_module(analysis->profile, function->module), function->name,
              instruction->address, image_line_at(function->image, instruction->address));
    g_autofree char *text = image_format_instruction(function->image, instruction, query->syntax);
    table_set_text(table, "instruction", text);
    table_set_real(table, "percent", raw_percent(function, (double)cost->raw.period));
    table_set_real(table, "blamed_percent",
                   blamed_percent(function, sum_value(cost->blamed_period)));
    if (!event->shares_only) {
        table_set_whole(table, "samples", cost->raw.samples);
        table_set_real(table, "blamed", sum_value(cost->blamed_samples));
    }
    table_set_text(table, "kind",
                   instruction_kind_name(cost->suspect ? cost->suspect->kind : instruction->kind));
    table_set_text(table, "field",
                   field_name(image_field_at(function->image, function->symbol, instruction)));
    if (cost->suspect) {
        table_set_text(table, "confidence", confidence_name(cost->suspect->confidence));
        table_set_text(table, "doubt", cost->suspect->doubt);
    }
}

/* The start-up stubs of a stripped program have neither a symbol nor an .eh_frame entry. */
static bool is_between_functions(const Site *site)
{
    ImageStatus status = image_status(site->image);
    return !site->symbol && (status == IMAGE_MATCHED || status == IMAGE_ASSUMED);
}

/* With no code to follow, the samples stay where they fell. */
static void add_stray(Table *table, Analysis *analysis, const StrayCost *stray)
{
    const Profile *profile = analysis->profile;
    const Site *site = images_site(analysis->images, stray->location);
    const Event *event = profile_event(profile, stray->event);
    start_row(table, event,
              profile_module(profile, profile_location(profile, stray->location)->module),
              site->name, site->address, images_line(analysis->images, stray->location));
    table_set_text(table, "confidence", confidence_name(CONFIDENCE_LOW));
    table_set_text(table, "doubt",
                   is_between_functions(site) ? "no known function holds this address"
                                              : "the code is not available");
    if (!event->shares_only) {
        table_set_whole(table, "samples", stray->amount.samples);
        table_set_real(table, "blamed", (double)stray->amount.samples);
    }
}

/* Where a function comes among those of its event, from zero. */
static size_t next_rank(const Costs *costs, guint index, size_t previous)
{
    FunctionCost **functions = (FunctionCost **)costs->functions->pdata;
    return index > 0 && functions[index - 1]->event == functions[index]->event ? previous + 1 : 0;
}

Table *annotate_add_for_machines(Result *result, Analysis *analysis, const Query *query,
                                 const Costs *costs, size_t limit)
{
    Table *table = result_add_table(result, "annotate", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0, rank = 0; i < costs->functions->len; i++) {
        const FunctionCost *function = costs->functions->pdata[i];
        rank = next_rank(costs, i, rank);
        for (uint32_t index = 0; rank < limit && index < function->function->count; index++)
            add_instruction(table, analysis, query, function, index);
    }
    for (guint i = 0; limit == SIZE_MAX && i < costs->strays->len; i++)
        add_stray(table, analysis, &g_array_index(costs->strays, StrayCost, i));
    return table;
}

static void add_strays_for_people(Result *result, Analysis *analysis, const Costs *costs)
{
    Table *table = result_add_table(result, "addresses", FOR_PEOPLE);
    table_set_title(table, "Samples by address; without the code they cannot be blamed");
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        Column column = columns[i];
        if (g_strv_contains((const char *[]){"blamed", "confidence", "doubt", NULL}, column.name))
            column.audience = FOR_MACHINES;
        table_add_column(table, column);
    }
    bool lacks_file = false;
    for (guint i = 0; i < costs->strays->len; i++) {
        const StrayCost *stray = &g_array_index(costs->strays, StrayCost, i);
        add_stray(table, analysis, stray);
        lacks_file |= !is_between_functions(images_site(analysis->images, stray->location));
    }
    table_add_note(table, lacks_file
                              ? "Name the binary with --binary, or the kernel with --vmlinux."
                              : "No known function holds them; debug symbols may name one.");
}

static bool has_no_code(Analysis *analysis, GError **error)
{
    const char *why = analysis_missing_binary(analysis)
                          ?: "that takes samples with addresses, as in a recording or opreport -d, "
                             "and a binary or a listing";
    return failure(error, "%s: nothing can be annotated: %s", analysis->profile->origin.name, why);
}

bool annotate_add(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    if (!costs)
        return false;
    if (costs->functions->len == 0 && costs->strays->len == 0)
        return has_no_code(analysis, error);
    size_t limit = query_row_limit(query, query->functions ? SIZE_MAX : USUAL_FUNCTIONS);
    if (!(query->wants & WANT_PEOPLE) || (query->wants & WANT_CODE))
        annotate_add_for_machines(result, analysis, query, costs, limit);
    if (!(query->wants & WANT_PEOPLE))
        return true;
    for (size_t i = 0, rank = 0; i < costs->functions->len; i++) {
        rank = next_rank(costs, i, rank);
        if (rank < limit)
            annotate_add_for_people(result, analysis, query, costs, costs->functions->pdata[i]);
    }
    if (costs->strays->len > 0 && (query->functions || costs->functions->len == 0))
        add_strays_for_people(result, analysis, costs);
    return true;
}
