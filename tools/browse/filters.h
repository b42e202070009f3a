/* The filters that the user has put on every screen, in order, so that each can be undone. */
#pragma once

#include "actions.h"

#include <stdbool.h>

typedef struct Browser Browser;

typedef struct {
    const char *key; /* tid, lock, image or time; a later filter replaces one of its key */
    char *value;
    guint screens; /* how many were open when it was made */
} Filter;

/* An array of Filter. */
GArray *filters_new(void);

/* Lays them over the settings of a question. */
void filters_apply(const GArray *filters, char ***settings);

/* "thread 12, lock WALWriteLock", or "". To be freed. */
char *filters_describe(const GArray *filters);

/* The value in force for a key, or NULL. */
const char *filters_value(const GArray *filters, const char *key);

void browser_filter(Browser *browser, const char *key, const char *value);
void browser_undo_filter(Browser *browser);

/* Does what an action on filters asks for. False if it is none. */
bool browser_act_on_filters(Browser *browser, Action action);
