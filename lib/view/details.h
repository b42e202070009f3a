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
} KeyDetails;

const KeyDetails *key_details(const Key *key);

/* Fills the columns `longest` and `p99`, in milliseconds. */
void details_set_wait_lengths(Table *table, const Group *group);
