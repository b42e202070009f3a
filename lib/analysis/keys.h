/* The keys that samples can be grouped by. A new key is one Key, and a line in keys.c. */
#pragma once

#include "analysis/groups.h"
#include "analysis/line_labels.h"

typedef enum {
    COUNTS_RAW,
    COUNTS_BLAMED,
    COUNTS_BLAMED_UNLESS_RAW,
} Counting;

struct Key {
    const char *name;
    const char *alias; /* perf's spelling, or NULL */
    Keep needs;
    Counting counting;
    /* Lasts as long as the analysis. Empty if unknown; NULL leaves the portion out of the table. */
    const char *(*value)(Analysis *analysis, const Query *query, const Portion *portion);
    const char *unknown; /* what people see for an empty value, or NULL */
    const char *advice;  /* what to do if all values are empty, or NULL */

    /* More columns, ended by one without a name, and what fills them in the table's last row. */
    const Column *details;
    void (*describe)(Analysis *analysis, const Query *query, const Group *group, const char *value,
                     Table *table);
    bool needs_portions; /* in the groups that it describes */

    /* These may be NULL. One comes before any value, the other says what readers should know. */
    bool (*prepare)(Analysis *analysis, const Query *query, GError **error);
    void (*comment)(Result *result, Analysis *analysis, const Query *query);
};

extern const Key key_comm, key_pid, key_tid, key_cpu, key_level;
extern const Key key_image, key_symbol, key_line, key_stall, key_field;
extern const Key key_caller, key_stack;
extern const Key key_lock, key_reason, key_cacheline;

const Key *key_find(const char *name, GError **error);

/* Finds the query's keys, at most MOST_KEYS, and gets them ready to give values. */
bool keys_prepare(Analysis *analysis, const Query *query, const Key **found, size_t *count,
                  GError **error);

bool query_has_key(const Query *query, const Key *key);

static inline bool key_is_blamed(const Key *key, const Query *query)
{
    return key->counting == COUNTS_BLAMED ||
           (key->counting == COUNTS_BLAMED_UNLESS_RAW && !query->raw);
}

static inline Image *portion_image(Analysis *analysis, const Portion *portion)
{
    return images_site(analysis->images, portion->count->key.location)->image;
}

/* As callers_of(), but with the inlined functions of the instruction that the row is about. */
Frames portion_frames(Analysis *analysis, const Query *query, const Portion *portion, size_t most);

/* How many distinct locks a group with the lock key has samples of; zero without addresses. */
uint32_t lock_count(Analysis *analysis, const Group *group);

/* How to record so that locks are told apart better, or NULL. */
const char *lock_advice(Analysis *analysis);

/* Whether there are waits and none has a stack, and what to do then. */
bool waits_lack_stacks(const Profile *profile);
#define WAIT_ADVICE                                                                                \
    "for the stack of each wait, record with -e context-switches/period=1/ -g as well, which "     \
    "needs root or sysctl kernel.perf_event_paranoid=1"

/* "load", or "load?" where the blame is uncertain. */
const char *suspect_kind_label(Analysis *analysis, const Suspect *suspect);

/* What a blamed portion waits on, in a few words. */
const char *suspect_subject(Analysis *analysis, const Query *query, const Portion *portion);
