/* Annotated code as plain rows. */
#include "view/annotate/annotate.h"
#include "view/evidence.h"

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
    {"cause"},
    {"evidence"},
};

static void start_row(Table *table, const Event *event, const char *image, const char *symbol,
                      uint64_t address, SourceLine line)
{
    table_add_row(table);
    table_set_text(table, "event", event->name);
    table_set_text(table, "image", image);
    table_set_text(table, "symbol", symbol);
    table_set_whole(table, "address", address);
    table_set_text(table, "file", line.file);
    if (line.line)
        table_set_whole(table, "line", line.line);
}

Table *instructions_start(Result *result)
{
    Table *table = result_add_table(result, "annotate", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static void add_instruction(Table *table, const Annotation *annotation, const Annotated *at)
{
    const Suspect *suspect = at->cost->suspect;
    start_row(table, annotation->event, annotation->image, annotation->cost->name,
              at->instruction->address, at->line);
    table_set_text(table, "instruction", at->text);
    table_set_real(table, "percent", at->raw_percent);
    table_set_real(table, "blamed_percent", at->blamed_percent);
    if (!annotation->event->shares_only) {
        table_set_whole(table, "samples", at->cost->raw.samples);
        table_set_real(table, "blamed", sum_value(at->cost->blamed_samples));
    }
    table_set_text(table, "kind",
                   instruction_kind_name(suspect ? suspect->kind : at->instruction->kind));
    table_set_text(table, "field", field_name(at->field));
    if (!suspect)
        return;
    Suspect judged = analysis_judge(annotation->analysis, suspect);
    Cause cause = analysis_cause(annotation->analysis, suspect);
    table_set_text(table, "confidence", confidence_name(judged.confidence));
    table_set_text(table, "doubt", judged.doubt);
    table_set_text(table, "cause", cause_name(cause.kind));
    table_set_text(table, "evidence", cause_evidence(annotation->analysis, &cause));
}

void instructions_add(Table *table, const Annotation *annotation)
{
    for (uint32_t i = 0; i < annotation->count; i++)
        add_instruction(table, annotation, &annotation->code[i]);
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
              profile_module(profile, profile_location(profile, stray->location)->module)->name,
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

void instructions_add_strays(Table *table, Analysis *analysis, const Costs *costs)
{
    for (guint i = 0; i < costs->strays->len; i++)
        add_stray(table, analysis, &g_array_index(costs->strays, StrayCost, i));
}

void strays_add(Result *result, Analysis *analysis, const Costs *costs)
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
