/* The accesses that samples waited for, each with its field and its address. */
#pragma once

#include "analysis/costs.h"

/* An address as all threads that share it see it. It has no padding. */
typedef struct {
    uint64_t address, owner;
    uint32_t kind, source;
} Place;

/* An access that samples waited for. */
typedef struct {
    const Portion *portion;
    const FunctionCost *function;
    const Field *field; /* or NULL */
    Place place;        /* of kind MEMORY_NONE if unknown */
} Touch;

/* A Touch for each portion that is an access. */
GArray *list_touches(Analysis *analysis, const Costs *costs);

static inline const Touch *touch_at(const GArray *touches, guint index)
{
    return &g_array_index(touches, Touch, index);
}

static inline const Holder *holder_in(const Field *field, const TypeLayout *layout)
{
    for (size_t i = 0; field && i < field->holder_count; i++)
        if (holder_is(&field->holders[i], layout))
            return &field->holders[i];
    return NULL;
}
