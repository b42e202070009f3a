/* The time that is blamed on each member of a struct, and the threads that touch it. */
#pragma once

#include "analysis/costs.h"

/* Threads that were sampled on a member. All but the first two are zero without data addresses. */
typedef struct {
    uint32_t readers, writers;
    uint32_t addresses; /* one for each object, or each element of an array */
    uint32_t address_readers, address_writers; /* the most at any one of those */
    uint32_t neighbours; /* the most other threads that write only elsewhere in its cache line */
} MemberThreads;

typedef struct {
    double samples;
    double read;    /* period */
    double written; /* period, of stores and of what both reads and writes */
    double perhaps; /* period, on structs like one within it, whose container is unknown */
    MemberThreads threads;
} MemberUse;

static inline double use_period(MemberUse use)
{
    return use.read + use.written;
}

/* One type under one event. */
typedef struct {
    const TypeLayout *layout;
    const char *image; /* that describes it */
    const Event *event;
    double event_period;
    MemberUse *members;
    MemberUse shared; /* on bytes that several members share */
    MemberUse whole;
    double accesses;  /* the period of all accesses, to any type */
    double unnamed;   /* of those that are in no known struct or variable */
    double addressed; /* of those to this type that have a thread and a data address */
    bool has_threads;
    bool may_miss_sharing; /* several processes used memory whose mapping is unknown */
} TypeUsage;

/*
 * A TypeUsage for each event that has samples. The name may start with "struct" or the like. Of
 * several types that have it, one is taken, with a warning.
 */
GArray *type_usage(Analysis *analysis, const Query *query, const char *name, GError **error);

/* How many members start at or before an offset. */
size_t members_up_to(const TypeLayout *layout, uint64_t offset);
