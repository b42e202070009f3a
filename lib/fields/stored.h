/* The answers that a pack has stored. The image must be one that image_facts() knows. */
#pragma once

#include "fields/fields.h"
#include "image/snapshot/snapshot_image.h"

/* One block, to be freed; or NULL. */
Field *stored_field(const Image *image, uint64_t address);

/* The FACT_TYPEs whose names match, in a new array; and that of a holder, or NULL. */
GPtrArray *stored_types(const Image *image, const char *name);
const Fact *stored_holder(const Image *image, const Holder *holder);

/* One block, to be freed. */
TypeLayout *stored_layout(const Image *image, StringPool *strings, const Fact *type);

void stored_type_names(const Image *image, GPtrArray *names);
char *stored_variable_member(const Image *image, uint64_t address);

/* This one takes any image. */
const char *stored_argument(const Image *image, uint64_t address, int32_t offset);
