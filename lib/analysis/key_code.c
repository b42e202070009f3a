/* Keys that say where in the code a sample fell, or what it is blamed on. */
#include "analysis/fields/suspect_field.h"
#include "base/text.h"

static const char *image_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    const Profile *profile = analysis->profile;
    return profile_module(profile, profile_location(profile, portion->count->key.location)->module)
        ->name;
}

/* With --inline, a row names the function that holds its line, and so the blamed instruction. */
static const Suspect *inlined_suspect(const Query *query, const Portion *portion)
{
    return query->with_inlined && !query->raw ? portion->suspect : NULL;
}

Frames portion_frames(Analysis *analysis, const Query *query, const Portion *portion, size_t most)
{
    const SampleKey *sample = &portion->count->key;
    const Suspect *suspect = inlined_suspect(query, portion);
    if (!suspect ||
        suspect->instruction->address == images_site(analysis->images, sample->location)->address)
        return callers_of(analysis->callers, sample, most, query->with_inlined);
    return callers_before(analysis->callers, sample, suspect->symbol, suspect->instruction->address,
                          most);
}

static const char *symbol_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    if (query->with_inlined)
        return portion_frames(analysis, query, portion, 1).frames[0]->name ?: "";
    return images_site(analysis->images, portion->count->key.location)->name ?: "";
}

static SourceLine line_of(Analysis *analysis, const Query *query, const Portion *portion)
{
    LocationId location = portion->count->key.location;
    const Site *site = images_site(analysis->images, location);
    if (!query->raw && portion->suspect && portion->suspect->instruction->address != site->address)
        return image_line_at(site->image, portion->suspect->instruction->address);
    return images_line(analysis->images, location);
}

static const char *line_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    return line_row_label(analysis, portion_image(analysis, portion),
                          line_of(analysis, query, portion));
}

/* "name+0x1f". There are tens of thousands, and printf would take longer than blaming them. */
static const char *place_label(Analysis *analysis, const Symbol *symbol, uint64_t address)
{
    NumberText offset = text_hex(*symbol->name ? address - symbol->address : address);
    g_autofree char *label = g_strconcat(symbol->name, *symbol->name ? "+" : "", offset.text, NULL);
    return string_pool_keep(analysis->strings, label);
}

/* Where the code is unknown, the function is all that can be said. */
static const char *stall_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    const Suspect *suspect = portion->suspect;
    if (!suspect)
        return images_site(analysis->images, portion->count->key.location)->name ?: "";
    const char **label = analysis_label(analysis, &key_stall, suspect->instruction, 0);
    if (!*label)
        *label = place_label(analysis, suspect->symbol, suspect->instruction->address);
    return *label;
}

const char *suspect_kind_label(Analysis *analysis, const Suspect *suspect)
{
    return string_pool_printf(analysis->strings, "%s%s", instruction_kind_name(suspect->kind),
                              suspect->confidence == CONFIDENCE_LOW ? "?" : "");
}

const char *suspect_subject(Analysis *analysis, const Query *query, const Portion *portion)
{
    const char *field = field_label(portion_field(analysis, portion));
    if (field)
        return field;
    g_autofree char *instruction = image_format_instruction(
        portion_image(analysis, portion), portion->suspect->instruction, query->syntax);
    return string_pool_keep(analysis->strings, instruction);
}

static void describe_stall(Analysis *analysis, const Query *query, const Group *group,
                           G_GNUC_UNUSED const char *value, Table *table)
{
    const Suspect *suspect = group->heaviest.suspect;
    if (!suspect)
        return;
    g_autofree char *instruction = image_format_instruction(
        portion_image(analysis, &group->heaviest), suspect->instruction, query->syntax);
    table_set_text(table, "kind",
                   table->audience == FOR_PEOPLE ? suspect_kind_label(analysis, suspect)
                                                 : instruction_kind_name(suspect->kind));
    table_set_text(table, "confidence", confidence_name(suspect->confidence));
    table_set_whole(table, "address", suspect->instruction->address);
    table_set_text(table, "line",
                   line_label(analysis, portion_image(analysis, &group->heaviest),
                              line_of(analysis, query, &group->heaviest)));
    table_set_text(table, "instruction", instruction);
    table_set_text(table, "field", field_name(portion_field(analysis, &group->heaviest)));
    table_set_text(table, "subject", suspect_subject(analysis, query, &group->heaviest));
}

const Key key_image = {"image", "dso", .value = image_value};
const Key key_symbol = {"symbol", "sym", .value = symbol_value, .unknown = "[unknown]"};

const Key key_line = {
    "line",
    "srcline",
    .counting = COUNTS_BLAMED_UNLESS_RAW,
    .value = line_value,
    .unknown = "[no line]",
    .advice = "build with -g, or install the debug symbols",
};

const Key key_stall = {
    "stall",
    .counting = COUNTS_BLAMED,
    .value = stall_value,
    .unknown = "[unknown]",
    .details =
        (const Column[]){
            {"kind"},
            {"confidence", .audience = FOR_MACHINES},
            {"address", .type = COLUMN_ADDRESS, .audience = FOR_MACHINES},
            {"line"},
            {"instruction", .audience = FOR_MACHINES},
            {"field", .audience = FOR_MACHINES},
            {"subject", "waiting on", .audience = FOR_PEOPLE},
            {NULL},
        },
    .describe = describe_stall,
};
