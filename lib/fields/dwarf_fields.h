/* How an image that has DWARF answers the questions of image/fields.h. */
#pragma once

#include "fields/fields.h"

typedef struct DwarfFields DwarfFields;

/* For an image with debug information. It serves all images of that backing. */
DwarfFields *dwarf_fields_new(Image *image);
void dwarf_fields_free(DwarfFields *fields);

const Field *dwarf_field_at(DwarfFields *fields, Image *image, const Symbol *function,
                            const Instruction *instruction);
const TypeLayout *dwarf_type_layout(DwarfFields *fields, const char *name);
void dwarf_type_names(DwarfFields *fields, GPtrArray *names);
char *dwarf_variable_member(DwarfFields *fields, Image *image, uint64_t address);
