/* The runs of a request, with their profiles read and digested. */
#pragma once

#include "compare/digest.h"
#include "compare/request.h"
#include "compare/warnings.h"

/* A variant's first run with a profile, which stands for its binaries. NULL if it has none. */
typedef struct {
    const Digest *digest;
    Profile *profile;
    Analysis *analysis; /* kept for its code */
} FirstRun;

typedef struct {
    Experiment *experiment;
    Naming *naming;
    Query query;                /* the request's, with a key and with the functions' other names */
    const Key *keys[MOST_KEYS]; /* the query's, or none if no run has a profile */
    size_t key_count;
    Digest *digests;     /* by run */
    GPtrArray *profiled; /* those of them that are read */
    FirstRun *firsts;    /* by variant */
} Inputs;

/* `inputs` starts zeroed, and must be cleared even after a failure. */
bool inputs_read(Inputs *inputs, const DiffRequest *request, const Warnings *warnings,
                 GError **error);
void inputs_clear(Inputs *inputs);

typedef struct {
    size_t runs;
    double samples; /* of the event that was named, if any */
    double seconds;
    uint64_t lost;
} VariantTotals;

VariantTotals variant_totals(const Inputs *inputs, size_t variant, const char *event);

static inline size_t variant_count(const Inputs *inputs)
{
    return inputs->experiment->variants->len;
}

static inline const char *variant_name(const Inputs *inputs, size_t variant)
{
    return variant_at(inputs->experiment, variant)->name;
}

static inline const Digest *digest_of(const Inputs *inputs, const Run *run)
{
    return &inputs->digests[run->index];
}
