/* A way to split samples. A new one is a Key, and a line in keys.c. */
#pragma once

#include "analysis/portion.h"
#include "analysis/sleeps.h"

typedef enum {
    COUNTS_RAW,
    COUNTS_BLAMED,
    COUNTS_BLAMED_UNLESS_RAW,
} Counting;

typedef struct {
    const char *name;
    const char *alias; /* perf's spelling, or NULL */
    Keep needs;
    Counting counting;
    /* Lasts as long as the analysis. Empty if unknown; NULL leaves the portion out. */
    const char *(*value)(Analysis *analysis, const Query *query, const Portion *portion);
    /* False if every portion of the sample would be left out. May be NULL. */
    bool (*may_have_value)(Analysis *analysis, const SampleKey *sample);
    /* Comes before any value. May be NULL. */
    bool (*prepare)(Analysis *analysis, const Query *query, GError **error);
    const char *advice;  /* what to do if all values are empty, or NULL */
    bool keeps_portions; /* in its groups, for the analyses that look into one */
    bool revises_values; /* they are final only once every portion has been seen */
} Key;

extern const Key key_comm, key_role, key_pid, key_tid, key_cpu, key_level, key_time;
extern const Key key_image, key_symbol, key_line, key_stall, key_field, key_cause;
extern const Key key_caller, key_stack;
extern const Key key_lock, key_partition, key_reason, key_holder, key_cacheline;

static inline bool key_is_named(const Key *key, const char *name)
{
    return g_str_equal(name, key->name) || g_strcmp0(name, key->alias) == 0;
}

/* The value of a key about memory, for a portion that is not known to have waited for any. */
static inline const char *key_without_access(const Analysis *analysis, const Portion *portion)
{
    return portion->suspect || sample_is_wait(analysis->profile, &portion->count->key)
               ? "[no access]"
               : "[unknown code]";
}

static inline bool key_is_blamed(const Key *key, const Query *query)
{
    return key->counting == COUNTS_BLAMED ||
           (key->counting == COUNTS_BLAMED_UNLESS_RAW && !query->raw);
}

static inline bool query_has_key(const Query *query, const Key *key)
{
    for (char **name = query->keys; name && *name; name++)
        if (key_is_named(key, *name))
            return true;
    return false;
}

/* Whether each row has one value of the key, as it is grouped or filtered by it. */
static inline bool query_fixes_key(const Query *query, const Key *key)
{
    return query_has_key(query, key) || g_environ_getenv(query->filters.where, key->name);
}

/*
 * The stack that keys of functions look at. It is the sample's own, but with --inline that of the
 * blamed instruction, so that a row names the function that holds its line.
 */
static inline Frames key_frames(Analysis *analysis, const Query *query, const Portion *portion,
                                size_t most)
{
    Portion meant = {portion->count, query->with_inlined && !query->raw ? portion->suspect : NULL};
    return portion_stack(analysis, &meant, most, query->with_inlined);
}

/* The same from the function that the row is about, which for a wait is where the program slept. */
static inline Frames key_own_frames(Analysis *analysis, const Query *query, const Portion *portion,
                                    size_t most)
{
    return sample_is_wait(analysis->profile, &portion->count->key)
               ? sleep_frames(analysis, &portion->count->key, query->with_inlined)
               : key_frames(analysis, query, portion, most);
}
