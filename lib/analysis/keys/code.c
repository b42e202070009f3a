/* Keys that say where in the code a sample fell, or what it is blamed on. */
#include "analysis/keys/key.h"
#include "analysis/keys/line_labels.h"
#include "base/text.h"

static bool is_wait(const Analysis *analysis, const Portion *portion)
{
    return sample_is_wait(analysis->profile, &portion->count->key);
}

static const char *image_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    const Profile *profile = analysis->profile;
    ModuleId module = is_wait(analysis, portion)
                          ? key_own_frames(analysis, query, portion, 1).frames[0]->module
                          : profile_location(profile, portion->count->key.location)->module;
    return profile_module(profile, module)->name;
}

static const char *symbol_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    if (query->with_inlined || is_wait(analysis, portion))
        return key_own_frames(analysis, query, portion, 1).frames[0]->name ?: "";
    return portion_site(analysis, portion)->name ?: "";
}

static const char *line_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    if (is_wait(analysis, portion)) {
        const Frame *frame = key_own_frames(analysis, query, portion, 1).frames[0];
        SourceLine line = frame->address
                              ? image_line_at(frame->image, frame->address - frame->is_return)
                              : (SourceLine){0};
        return line_row_label(analysis, frame->image, line);
    }
    Portion meant = {portion->count, query->raw ? NULL : portion->suspect};
    return line_row_label(analysis, portion_site(analysis, portion)->image,
                          portion_line(analysis, &meant));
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
        return portion_site(analysis, portion)->name ?: "";
    const char **label = analysis_label(analysis, &key_stall, suspect->instruction, 0);
    if (!*label)
        *label = place_label(analysis, suspect->symbol, suspect->instruction->address);
    return *label;
}

/* Empty only for an access that has no name. */
static const char *field_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    if (portion_is_access(portion))
        return field_name(portion_field(analysis, portion)) ?: "";
    return key_without_access(analysis, portion);
}

const Key key_image = {"image", "dso", .value = image_value};
const Key key_symbol = {"symbol", "sym", .value = symbol_value};
const Key key_stall = {"stall", .counting = COUNTS_BLAMED, .value = stall_value};

const Key key_line = {
    "line",
    "srcline",
    .counting = COUNTS_BLAMED_UNLESS_RAW,
    .value = line_value,
    .advice = "build with -g, or install the debug symbols",
    .revises_values = true,
};

const Key key_field = {
    "field",
    .counting = COUNTS_BLAMED,
    .value = field_value,
    .advice = "build with -g, or install the debug symbols",
};
