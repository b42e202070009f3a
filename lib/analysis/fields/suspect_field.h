/* The field that blame falls on. */
#pragma once

#include "analysis/keys.h"
#include "fields/fields.h"

/* NULL unless the portion waited for an access of which something is known. */
static inline const Field *portion_field(Analysis *analysis, const Portion *portion)
{
    const Suspect *suspect = portion->suspect;
    if (!suspect || suspect->kind == KIND_OTHER)
        return NULL;
    return image_field_at(portion_image(analysis, portion), suspect->symbol, suspect->instruction);
}

static inline const char *field_name(const Field *field)
{
    return field ? field->name : NULL;
}

/* For people: the member, or failing that the variable or element. May be NULL. */
static inline const char *field_label(const Field *field)
{
    return field ? field->name ?: field->expression : NULL;
}
