/* Groups as tables, for the views that are made of them. */
#pragma once

#include "analysis/groups.h"

typedef struct {
    Analysis *analysis;
    const Query *query;
    const Groups *groups;
    size_t limit; /* of rows for each event */

    /* For people: a last column, and what fills it. Both may be NULL. */
    const char *remark_heading;
    const char *(*remark)(const Group *group, void *data);
    void *data;
} Report;

/* A row for each event and group. */
Table *report_add_for_machines(Result *result, const char *name, const Report *report);

/* Events side by side, and time asleep in a table of its own. `title` may be NULL. */
void report_add_for_people(Result *result, const char *title, const Report *report);
