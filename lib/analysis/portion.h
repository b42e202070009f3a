/* What is added up: counts, or the shares of them that blame gives to each instruction. */
#pragma once

#include "analysis/analysis.h"
#include "fields/fields.h"

#include <math.h>

/* Blame splits samples, so a sum is a whole part and what the splits added to it. */
typedef struct {
    uint64_t whole;
    double split;
} Sum;

static inline double sum_value(Sum sum)
{
    return (double)sum.whole + sum.split;
}

static inline uint64_t sum_rounded(Sum sum)
{
    return sum.whole + (uint64_t)fmin(sum.split + 0.5, 0x1p63);
}

static inline void sum_add_share(Sum *sum, uint64_t amount, double share)
{
    if (share == 1)
        sum->whole += amount;
    else
        sum->split += (double)amount * share;
}

/* NaN if the whole is zero. */
static inline double percent_of(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : NAN;
}

/* A count, or the share of it that is blamed on one instruction. */
typedef struct {
    const Count *count;
    const Suspect *suspect; /* NULL if no key counts blamed samples, or the code is unknown */
} Portion;

static inline double portion_share(const Portion *portion)
{
    return portion->suspect ? portion->suspect->share : 1;
}

static inline double portion_period(const Portion *portion)
{
    return (double)portion->count->amount.period * portion_share(portion);
}

static inline double portion_samples(const Portion *portion)
{
    return (double)portion->count->amount.samples * portion_share(portion);
}

static inline bool portion_is_stall(const Portion *portion)
{
    return portion->suspect && portion->suspect->kind != KIND_OTHER;
}

static inline bool portion_is_access(const Portion *portion)
{
    return portion_is_stall(portion) && instruction_accesses_memory(portion->suspect->instruction);
}

static inline const Site *portion_site(Analysis *analysis, const Portion *portion)
{
    return images_site(analysis->images, portion->count->key.location);
}

/* Whether it is blamed on another instruction than the sampled one. */
static inline bool portion_has_moved(Analysis *analysis, const Portion *portion)
{
    return portion->suspect &&
           portion->suspect->instruction->address != portion_site(analysis, portion)->address;
}

/* The stack as it was at the blamed instruction, or failing that at the sample. */
static inline Frames portion_stack(Analysis *analysis, const Portion *portion, size_t most,
                                   bool with_inlined)
{
    const SampleKey *sample = &portion->count->key;
    if (!portion_has_moved(analysis, portion))
        return callers_of(analysis->callers, sample, most, with_inlined);
    return callers_before(analysis->callers, sample, portion->suspect->symbol,
                          portion->suspect->instruction->address, most, with_inlined);
}

static inline SourceLine portion_line(Analysis *analysis, const Portion *portion)
{
    if (!portion_has_moved(analysis, portion))
        return images_line(analysis->images, portion->count->key.location);
    return image_line_at(portion_site(analysis, portion)->image,
                         portion->suspect->instruction->address);
}

/* NULL unless the portion waited for an access of which something is known. */
static inline const Field *portion_field(Analysis *analysis, const Portion *portion)
{
    if (!portion_is_stall(portion))
        return NULL;
    return image_field_at(portion_site(analysis, portion)->image, portion->suspect->symbol,
                          portion->suspect->instruction);
}

/* The member, or else the variable or element. May be NULL. */
static inline const char *field_name(const Field *field)
{
    return field ? field->name ?: field->plain_name : NULL;
}
