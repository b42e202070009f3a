/* The time that is blamed on each member of a struct. */
#pragma once

#include "analysis/costs.h"

typedef struct {
    double samples;
    double read;    /* period */
    double written; /* period, of stores and of what both reads and writes */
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
    double accesses; /* the period of all accesses, to any type */
    double unnamed;  /* of those of which no type is known */
} TypeUsage;

/* A TypeUsage for each event that has samples. The name may start with "struct" or the like. */
GArray *type_usage(Analysis *analysis, const Query *query, const char *name, GError **error);

/* How many members start at or before an offset. */
size_t members_up_to(const TypeLayout *layout, uint64_t offset);
