/* Groups as tables, for the views that are made of them. */
#pragma once

#include "view/views.h"

typedef struct Report Report;
struct Report {
    Analysis *analysis;
    const View *view;
    const Groups *groups;
    size_t usual_rows; /* for each event */

    /* For people: a last column, and what fills it. Both may be NULL. */
    const char *remark_heading;
    const char *(*remark)(const Report *report, const Group *group);
    const void *data;
};

/* A row for each event and group. */
Table *report_add_for_machines(Result *result, const char *name, const Report *report);

/* The events that are time on a CPU, side by side; or asleep; or with a lock. NULL if empty. */
Table *report_add_running(Result *result, const char *title, const Report *report);
Table *report_add_asleep(Result *result, const char *title, const Report *report);
Table *report_add_holding(Result *result, const char *title, const Report *report);

/* Whether the overview leaves a group out, as a sample or two among many. `group` may be NULL. */
bool report_is_trifle(const Report *report, const Group *group);
