/*
 * What is worked out about a profile, each part when first asked for. An analysis gathers warnings
 * and settles labels as it goes, so answers that are to be independent each have their own.
 */
#pragma once

#include "analysis/query.h"
#include "causes/causes.h"

typedef struct {
    const Profile *profile;
    ImageStore *store;
    unsigned jobs;
    Diagnostics *diagnostics; /* the profile's, then those of the analysis so far */
    StringPool *strings;      /* for the values of keys */
    Images *images;
    Callers *callers;
    Blame *blame;
    Causes *causes;          /* see analysis_cause() */
    Locks *locks;            /* see analysis_find_locks() */
    Interner labels;         /* see analysis_label() */
    GHashTable *line_claims; /* see line_row_label() */
} Analysis;

/* Where threads share a store, every use of an analysis, its making included, needs the lock. */
Analysis *analysis_new(const Profile *profile, ImageStore *store, unsigned jobs);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/* Adds a warning that starts with the input's name. */
#define analysis_warn(analysis, format, ...)                                                       \
    diagnose((analysis)->diagnostics, SEVERITY_WARNING, "%s: " format,                             \
             (analysis)->profile->origin.name, ##__VA_ARGS__)

/*
 * Where to remember a text that was made from `thing` and `detail`, for a purpose told by the
 * address `kind`. It holds NULL at first, and is valid until the next call.
 */
const char **analysis_label(Analysis *analysis, const void *kind, const void *thing,
                            uint64_t detail);

/* Warns if samples lost addresses of the kinds that are used. */
void analysis_check_addresses(Analysis *analysis, Keep used);

/* Sets `locks`, by the files that the first query to ask names. */
bool analysis_find_locks(Analysis *analysis, const Query *query, GError **error);

/* Why a suspect is slow. It is unknown unless the profile has all of KEEP_FOR_CAUSES. */
Cause analysis_cause(Analysis *analysis, const Suspect *suspect);

/* The suspect, without a doubt that its cause answers, or with one that it raises. */
Suspect analysis_judge(Analysis *analysis, const Suspect *suspect);

/* The warning about the unusable binary that has the most samples, or NULL if there is none. */
const char *analysis_missing_binary(Analysis *analysis);
