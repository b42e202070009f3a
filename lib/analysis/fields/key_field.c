#include "analysis/fields/suspect_field.h"

static const char *field_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    return field_name(portion_field(analysis, portion)) ?: "";
}

const Key key_field = {
    "field",
    .counting = COUNTS_BLAMED,
    .value = field_value,
    .unknown = "[no field]",
    .advice = "build with -g, or install the debug symbols",
};
