/* What a table shows of a key beside its value. Most keys have nothing. */
#pragma once

#include "analysis/groups.h"
#include "table/table.h"

typedef struct {
    const Key *key;
    const char *unknown;   /* what people see for an empty value, or NULL */
    const Column *columns; /* ended by one without a name; or NULL */
    /* Fills them in the table's last row. */
    void (*fill)(Table *table, Analysis *analysis, const Query *query, const Group *group);
    /* Adds the facts that a browser can go on from; or NULL. `value` is the key's. */
    void (*describe)(Topic *topic, Analysis *analysis, const Query *query, const Group *group,
                     const char *value);
} KeyDetails;

const KeyDetails *key_details(const Key *key);

/* Fills the columns `longest` and `p99`, in milliseconds. */
void details_set_wait_lengths(Table *table, const Group *group);

/* Names the function whose code a row leads to, unless the name only stands in for one. */
void details_set_function(Topic *topic, const char *name);

/* Names the stretch of time that it is about, in seconds from the start. */
void details_set_time(Topic *topic, double from, double until);
