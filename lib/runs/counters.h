/* The output of perf stat and vmstat, wherever it is in a text. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>

typedef struct {
    char *name;        /* "cycles"; vmstat's are "vmstat idle" and the like */
    char *unit;        /* "ns", "events", "%" */
    double total;      /* over the run, or NaN */
    double per_second; /* or NaN */
    double level;      /* for what neither adds up nor is a cost, such as idle time; else NaN */
} Counter;

/* An array of Counter, each name once, in order of appearance. */
GArray *counters_new(void);

/* NULL if there is none of that name, or `counters` is NULL. */
Counter *counters_find(const GArray *counters, const char *name);

/* Adds it, without figures, if it is new. NULL if there are too many. */
Counter *counters_get(GArray *counters, const char *name, const char *unit);

void counters_add_perf_stat(GArray *counters, char *const *lines);
void counters_add_vmstat(GArray *counters, char *const *lines);
