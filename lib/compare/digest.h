/* What a comparison keeps of a run's profile, so that the profile itself can be freed. */
#pragma once

#include "analysis/groups.h"
#include "compare/names.h"
#include "runs/experiment.h"

/* Text often does not say what it counted. */
#define NAMELESS_EVENT "samples"

typedef struct {
    Event event;
    double samples; /* with what a table left out */
    double period;
    double throttled;    /* an estimate of what `period` lacks because the event was throttled */
    double cutoff;       /* the period of the smallest row of a table that left rows out, or zero */
    const char *matched; /* the name that match_events() compares it under, or NULL */
} EventTotal;

/* What a lock without a name is known by in another run. */
typedef struct {
    const char *label;
    const char *family;
    bool is_named;
    uint16_t page_offset; /* of its word, which address randomisation leaves as it is */
    size_t taker_count;
    const char *takers[];
} LockTraits;

typedef struct {
    EventId event;
    const char *values[MOST_KEYS];
    const char **frames; /* the key stack's names, outermost first and up to a NULL; or NULL */
    const char *stalled; /* the function that the value of the key stall starts with, or NULL */
    const char *image;   /* where most of it is */
    uint64_t address;    /* of an instruction, for --annotate */
    double samples;
    double period;
    uint32_t locks;         /* how many distinct ones, by the key lock; zero if unknown */
    const LockTraits *lock; /* by that key; else NULL */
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

/* Its strings are in the experiment's pool, so equal texts have equal addresses. */
typedef struct {
    Run *run;
    bool is_read; /* else the run has no usable profile */
    Origin origin;
    uint64_t lost;
    bool has_data_addresses;
    GArray *events;       /* EventTotal, by EventId */
    GArray *tallies;      /* Tally, by the query's keys */
    GArray *stacks;       /* Tally, by stack; NULL if there are none, or none were asked for */
    GArray *locks;        /* Tally, by lock; likewise */
    GHashTable *traits;   /* the LockTraits of all those, by label */
    GArray *instructions; /* Tally, blamed, of the function to annotate */
    GArray *images;       /* ImageUse */
    GArray *commands;     /* CommandUse */
    Diagnostics *diagnostics;
} Digest;

typedef struct {
    const Query *query;
    bool with_stacks;
    bool with_locks;
    const char *function; /* whose instructions are wanted, or NULL */
    Naming *naming;
    StringPool *strings;
} DigestRequest;

/* Fills in all but `run`. The caller holds the store's lock. */
bool digest_profile(Digest *digest, Analysis *analysis, const DigestRequest *request,
                    GError **error);
void digest_clear(Digest *digest);

const ImageUse *digest_image(const Digest *digest, const char *name);

/* The event that is compared under that name, or NULL. */
const EventTotal *digest_event(const Digest *digest, const char *matched);

static inline bool is_nameless(const Event *event)
{
    return g_str_equal(event->name, NAMELESS_EVENT);
}

static inline Digest *digest_at(const GPtrArray *digests, size_t index)
{
    return g_ptr_array_index(digests, index);
}

static inline EventTotal *digest_event_at(const Digest *digest, size_t index)
{
    return &g_array_index(digest->events, EventTotal, index);
}
