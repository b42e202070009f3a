/* What lies behind the groups of the key `cacheline`. */
#pragma once

#include "analysis/groups.h"
#include "analysis/shares.h"
#include "locks/cache_lines.h"

/* How threads use one line. */
typedef struct {
    const CacheLine *line;
    uint32_t threads;
    uint32_t *threads_at; /* for each offset in the line */
    double reads;         /* samples */
    double writes;
    Shares *fields;
    Shares *functions;
} LineUsage;

LineUsage line_usage(Analysis *analysis, const Query *query, const Group *group);
void line_usage_clear(LineUsage *usage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineUsage, line_usage_clear)

/* How much of a query's samples the lines account for. */
typedef struct {
    double percent;      /* of those that could have a usable address */
    bool lacks_mappings; /* so it is unknown whether processes share some of the lines */
} LineCoverage;

LineCoverage line_coverage(Analysis *analysis, const Query *query);
