/* The lines between pasted figures that may say what those are of. */
#pragma once

#include "runs/entries.h"

typedef enum {
    TITLE_PROSE,   /* a paragraph: it may say that something changed, but gives no name */
    TITLE_SETTING, /* "Instance: large" */
    TITLE_HEADING, /* "master", "With the patch:" or "== 64 clients ==" */
} TitleKind;

typedef struct {
    TitleKind kind;
    Label label;
    size_t line;
} Title;

/* An array of Title, in order. */
GArray *titles_find(const Entries *entries);
