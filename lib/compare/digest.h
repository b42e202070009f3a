/* What a comparison keeps of a run's profile, so that the profile itself can be freed. */
#pragma once

#include "analysis/groups.h"
#include "runs/experiment.h"

/* Text often does not say what it counted. */
#define NAMELESS_EVENT "samples"

typedef struct {
    Event event;
    double samples; /* with what a table left out */
    double period;
    double cutoff;       /* the period of the smallest row of a table that left rows out, or zero */
    const char *matched; /* the name that it is compared under, or NULL if it is not */
} EventTotal;

typedef struct {
    EventId event;
    const char *values[MOST_KEYS];
    const char *image; /* where most of it is */
    uint64_t address;  /* of an instruction, for --annotate */
    double samples;
    double period;
    uint32_t locks; /* how many distinct ones, by the key lock; zero if unknown */
} Tally;

typedef struct {
    const char *name;
    const char *build; /* what proves two files the same, or NULL */
    bool has_build_id; /* `build` is one */
    bool is_program;
    double share;
} ImageUse;

typedef struct {
    const char *name;
    const char *program; /* the executable that it has most samples in, or NULL */
    double share;
} CommandUse;

/* Its strings are in the comparison's pool, so equal texts have equal addresses. */
typedef struct {
    bool is_read;
    Origin origin;
    uint64_t lost;
    GArray *events;       /* EventTotal, by EventId */
    GArray *tallies;      /* Tally, by the query's keys */
    GArray *stacks;       /* Tally, by stack */
    GArray *instructions; /* Tally, blamed, of the function to annotate */
    GArray *images;       /* ImageUse */
    GArray *commands;     /* CommandUse */
    Diagnostics *diagnostics;
    GError *error;
} Digest;

void digest_clear(Digest *digest);

const ImageUse *digest_image(const Digest *digest, const char *name);

/* The event that is compared under that name, or NULL. */
const EventTotal *digest_event(const Digest *digest, const char *matched);

static inline bool is_nameless(const Event *event)
{
    return g_str_equal(event->name, NAMELESS_EVENT);
}

static inline EventTotal *digest_event_at(const Digest *digest, size_t index)
{
    return &g_array_index(digest->events, EventTotal, index);
}

/* With its profile. */
void run_analysis_free(Analysis *analysis);
